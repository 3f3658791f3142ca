# Pick the slices of a folder of scans with the shipped finder. Nothing is trained.
grid:
  methods: []
predict:
  root: data/scans
