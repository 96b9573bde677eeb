name: anes
title: Party identification in the 1996 American election
data: anes96.dta

variables:
  party:
    label: Party identification
    from: PID
    cuts: [0, 3, 5]
    levels: [Strong Democrat, Other Democrat or independent, Other Republican, Strong Republican]
  ideology: {label: Ideology, from: selfLR, cuts: [3, 4], levels: [Liberal, Moderate, Conservative], reference: Moderate}
  decades: {label: Age in decades, from: age / 10}
  education: {label: Education, from: educ, cuts: [3, 4], levels: [High school or less, Some college, College degree]}
  earnings: {label: Household income, from: income, cuts: [15, 20], levels: [Under $30k, $30k to $60k, $60k or more]}
  city: {label: Place, from: popul >= 100, levels: {0: Town or country, 1: Large city}}

outcome: party
predictors: [ideology, decades, education, earnings, city, TVnews]

profiles:
  Young liberal graduate: {ideology: Liberal, age: 25, education: College degree}
  Older conservative: {ideology: Conservative, age: 70}

report:
  text:
    data: >
      The data are an extract of the 1996 survey of the **American National Election Studies**, which is in the
      public domain, as distributed with statsmodels. It has no survey weights, so the estimates describe this sample.
