name: productivity
title: Research productivity at a university (simulated data)
data: staff-years.csv

variables:
  units:
    from: 60 * articles + 100 * books + 15 * chapters + 16 * msc_students + 60 * phd_students + 80 * patents
  productivity:
    label: Productivity units
    from: units
    cuts: [0, 60, 120]
    levels: [None, Up to 60, 61 to 120, Over 120]
  size: {label: School size}
  gender: {label: Gender}
  rank: {label: Rank, levels: [Lecturer, Senior lecturer, Professor], reference: Senior lecturer}
  faculty: {label: Faculty, levels: [Science, Education, Engineering, Health, Humanities, Law, Management, Medicine]}
  race: {label: Race, reference: White}
  age_index: {label: Age index}
  phd: {label: PhD, levels: {0: No, 1: Yes}}

outcome: productivity
predictors: [size, gender, rank, faculty, race, age_index, phd]
crosstabs: [gender, race, faculty]

profiles:
  Lecturer with no PhD: {rank: Lecturer, phd: No}
  Professor with a PhD: {rank: Professor, phd: Yes}

report:
  text:
    summary: >
      **These data are simulated.** The design is that of North, Zewotir and Murray (2012, *Alternation* 19,2), whose
      records are not public. Staff-years were drawn from the midpoints of the intervals in their Table 6, so nothing
      here is a finding about real people.
    tables: These are laid out like the paper's Tables 4 to 7.
    crosstabs: These follow the paper's Tables 1 to 3.
    binary: This follows the paper's Table 4.
    ordered: This follows the paper's Table 5.
    generalized: This follows the paper's Table 6.
    partial: This follows the paper's Table 7.
  tables:
    - &layout
      title: Parameter estimates for the logistic model
      models: [binary]
      show: [estimate, interval, p_value]
      layout: columns
      stars: [0.05]
      digits: 2
    - {<<: *layout, title: Parameter estimates for the ordered logistic model, models: [ordered]}
    - {<<: *layout, title: Parameter estimates for the generalised ordered logistic model, models: [generalized], show: [estimate, interval]}
    - {<<: *layout, title: Parameter estimates for the partial proportional odds model, models: [partial], digits: 4}
