split: coin_flip
metrics: candidate_generation
algorithms:
  als: {name: als, epochs: 15}
