name: pupils
title: Pupils in cohorts, schools and authorities (simulated data)
data: pupils.parquet

variables:
  score: {label: Exam score, from: "normal_score(points, cohort)"}
  prior: {label: Prior attainment}
  intake: {label: School's mean prior attainment, from: "mean(prior, authority, school)"}
  gender: {label: Gender}
  free_meals: {label: Free school meals, levels: {0: No, 1: Yes}}

outcome: score
predictors: [prior, intake, gender, free_meals]

models:
  components: {family: linear, method: ml, predictors: [], random: {authority: [], school: [], cohort: []}}
  intercepts: {family: linear, method: ml, random: {authority: [], school: [], cohort: []}}
  slopes: {family: linear, method: ml, random: {authority: [], school: [prior], cohort: []}}

report:
  text:
    summary: >
      **These data are simulated**, in the shape of module 11 of the LEMMA course (Leckie). Exam points are turned
      into normal scores within each cohort.
