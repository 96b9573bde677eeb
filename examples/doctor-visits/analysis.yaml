name: doctor-visits
title: Doctor visits in the RAND Health Insurance Experiment
data: visits.parquet

variables:
  mdvis: {label: Doctor visits}
  lncoins: {label: Log coinsurance}
  idp: {label: Individual deductible, levels: {0: No, 1: Yes}}
  limited: {label: Physical limitation, from: physlm > 0.5, levels: {0: No, 1: Yes}}
  disea: {label: Chronic diseases}
  health: {label: Self-rated health, levels: [Excellent, Good, Fair, Poor]}

outcome: mdvis
predictors: [lncoins, idp, limited, disea, health]

models:
  poisson: {family: poisson}
  negative_binomial: {family: negative_binomial}
  inflated: {family: poisson, zeros: inflated}
  hurdle: {family: negative_binomial, zeros: hurdle}

report:
  text:
    data: >
      The data are from the RAND Corporation's Health Insurance Experiment, in the public domain, as distributed with
      statsmodels. The extract has no person identifier, so its rows are treated as independent.
