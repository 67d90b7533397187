# Your own files, by split.train and split.test
name: files
train: null
test: null
seed: 42
validation: false
