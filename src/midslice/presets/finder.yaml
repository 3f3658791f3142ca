# Train and measure the disc finder, as the shipped weights were made: under an hour on two cores.
finder:
  data: [data/lumbar-sagittal, data/spider-sagittal, data/spider-sagittal/space]
  negatives: [data/source-photos]
grid:
  methods: []
