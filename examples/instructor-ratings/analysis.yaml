name: ratings
title: Ratings of instructors, by ANOVA and by ordered logit (simulated data)
data: ratings.csv

variables:
  rating: {label: Rating}
  instructor: {label: Instructor}
  class: {label: Class}

outcome: rating
predictors: [instructor*class]

profiles:
  B teaching Sampling: {instructor: B, class: Sampling}
  C teaching Sampling: {instructor: C, class: Sampling}

models:
  anova: {family: linear}
  ordered: {family: ordered}
  adjacent: {family: adjacent}
  continuation: {family: continuation}

report:
  text:
    summary: "**These data are simulated** from an ordered logit in which an instructor's appeal depends on the class."
