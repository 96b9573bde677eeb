name: travel-mode
title: The choice of air, train, bus or car
data: trips.csv

variables:
  choice: {label: Choice of mode}
  waiting: {label: Waiting time (10 minutes), from: ttme / 10}
  cost: {label: Generalized cost ($10), from: gc / 10}
  income: {label: Household income ($10k), from: hinc / 10}
  air_income: {label: Household income ($1000s) for air, from: "hinc * (mode == 'Air')"}
  gc: {label: Generalized cost ($)}
  ttme: {label: Waiting time (minutes)}
  party: {label: Party, from: psize, cuts: [1], levels: [Alone, With others]}

outcome: choice
predictors: [waiting, cost]

models:
  attributes: {family: conditional, case: individual, alternative: mode, base: Car}
  travellers: {family: conditional, case: individual, alternative: mode, base: Car, case_predictors: [income, party]}
  greene: {family: conditional, case: individual, alternative: mode, base: Car, predictors: [gc, ttme, air_income]}

published: printed.csv

report:
  text:
    data: The choices of 210 travellers are from Greene and Hensher (1997), in the public domain, as distributed with statsmodels.
    replication: >
      The model “greene” is that of Greene (2003, Econometric Analysis, p. 729). The figures are from a public replication
      of it with R's mlogit, and are rounded here to four digits.
  tables:
    - title: Greene's conditional logit
      models: [greene]
      show: [estimate, std_error, p_value]
      layout: columns
      digits: 4
      footer: [cases, loglik]
