name: travel-mode
title: The choice of air, train, bus or car
data: trips.csv

variables:
  choice: {label: Choice of mode}
  waiting: {label: Waiting time (10 minutes), from: ttme / 10}
  cost: {label: Generalized cost ($10), from: gc / 10}
  income: {label: Household income ($10k), from: hinc / 10}
  party: {label: Party, from: psize, cuts: [1], levels: [Alone, With others]}

outcome: choice
predictors: [waiting, cost]

models:
  attributes: {family: conditional, case: individual, alternative: mode, base: Car}
  travellers: {family: conditional, case: individual, alternative: mode, base: Car, case_predictors: [income, party]}

report:
  text:
    data: The choices of 210 travellers are from Greene and Hensher (1997), in the public domain, as distributed with statsmodels.
