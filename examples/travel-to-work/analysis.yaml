name: travel-to-work
title: Travel to work within areas (simulated data)
data: commuters.parquet

variables:
  mode: {label: Means of travel, levels: [Car, Bicycle or walking, Public transport]}
  gender: {label: Gender}
  age: {label: Age}
  hours: {label: Hours}
  kind: {label: Type of area, levels: [Town, Large city, Rural]}
  area: {label: Area}

outcome: mode
predictors: [gender, age, hours, kind]

models:
  pooled: {family: multinomial}
  areas: {family: multinomial, random: {area: []}}

report:
  text:
    summary: "**These data are simulated**, in the shape of module 10 of the LEMMA course (Steele)."
