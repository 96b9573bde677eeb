# Data: National Health and Nutrition Examination Survey 2015-16 and 2017-18, National Center for Health Statistics.
# They are in the public domain. The files hold a few columns of each published file, with every row and code unchanged.
title: Smoking and depression among adults in the United States
data:
  append:
    2015-16: {path: DEMO_I.xpt, merge: [DPQ_I.xpt, SMQ_I.xpt], key: SEQN}
    2017-18: {path: DEMO_J.xpt, merge: [DPQ_J.xpt, SMQ_J.xpt], key: SEQN}
  part: cycle
variables:
  phq9: {sum: [DPQ010..DPQ090], missing: [7, 9], at_least: 8}
  depression: {from: phq9, cuts: [5, 10, 15], closed: left, levels: [None, Mild, Moderate, Severe]}
  SMQ020: {missing: [7, 9]}
  smoking:
    cases: {Never: SMQ020 == 2, Former: SMQ040 == 3, Current: "SMQ040 in [1, 2]"}
  income: {from: INDFMPIR, cuts: [1.3, 3.5], levels: [Low, Middle, High], missing_as: Unknown}
  sex: {from: RIAGENDR, levels: {1: Men, 2: Women}}
  age: {from: RIDAGEYR}
  age group: {from: age, cuts: [40, 60], closed: left, levels: [20 to 39, 40 to 59, 60 or over]}
  weight: {from: WTMEC2YR / 2}  # two cycles are pooled
keep: [age >= 20]
design: {weight: weight, strata: SDMVSTRA, cluster: SDMVPSU}
outcome: depression
predictors: [smoking, sex, income, cycle, "spline(age, [25, 40, 60, 75])"]
focus: smoking
models: {ordered: {family: ordered}}
by: [sex, age group]
variants:
  all-items:
    title: All nine items answered
    variables:
      phq9: {sum: [DPQ010..DPQ090], missing: [7, 9]}
  known-income:
    title: Income known
    keep: ["income != 'Unknown'"]
