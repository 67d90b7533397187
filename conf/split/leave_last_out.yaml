# Each user's latest rows
name: leave_last_out
last: 1
seed: 42
validation: false
