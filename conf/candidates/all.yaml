# Every unseen training item
name: all
