# The built-in rules, in the form in which users declare their own.
# A rule lists its inflections. Each maps a tag to the operations that mark it, applied in order.
suffix:
  inflections: [{PRS: {suffix: i}, PST: {suffix: a}}]
prefix:
  inflections: [{PRS: {prefix: i}, PST: {prefix: a}}]
infix:
  inflections: [{PRS: {infix: k}, PST: {infix: n}}]
circumfix:
  inflections: [{PRS: {prefix: i, suffix: i}, PST: {prefix: a, suffix: a}}]
mutation:
  inflections: [{PRS: {}, PST: {mutate: {i: ĩ, e: ẽ, a: ã, o: õ, u: ũ}}}]
deletion:
  inflections: [{PRS: {}, PST: {delete: 1}}]
template:
  roots: {CCC: 30}
  inflections: [{PRS: {template: CaCaC}, PST: {template: CCaaC}}]
reduplication:
  inflections: [{PRS: {}, PST: {reduplicate: 2}}]
two-suffix:
  inflections:
    - {PRS: {suffix: i}, PST: {suffix: a}}
    - {SG: {suffix: s}, PL: {suffix: k}}
two-prefix:
  inflections:
    - {PRS: {prefix: i}, PST: {prefix: a}}
    - {SG: {prefix: s}, PL: {prefix: k}}
prefix-suffix:
  inflections:
    - {PRS: {prefix: u}, PST: {prefix: e}}
    - {SG: {suffix: i}, PL: {suffix: a}}
three-affix:
  inflections:
    - {PRS: {prefix: u}, PST: {prefix: e}}
    - {SG: {suffix: i}, PL: {suffix: a}}
    - {POS: {suffix: s}, NEG: {suffix: k}}
