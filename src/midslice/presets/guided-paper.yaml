# The texture paper's comparison on one data set. It needs a GPU; set both folders.
data:
  root: data/fashion-mnist
  source: torchvision # or pictures, for one folder per class or a label table
grid:
  methods: [guided]
evaluation:
  repeats: 5
guided:
  source_photos: data/source-photos
  backbones: [resnet50, densenet169, inceptionv3, vgg16, mobilenetv2]
  textures: [correlation, homogeneity, energy, lbp]
  divergences: [kl] # the paper also tries js, hellinger, wasserstein and bhattacharyya
  keep: [below, above]
  signs: [positive, negative]
