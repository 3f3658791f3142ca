# The slice paper's winning method and a few rivals, on a synthetic cohort.

# Ingest: the data to train on.
data:
  # The folder of scans or pictures, which is only ever read. With null, the pipeline makes the
  # synthetic data set of the phantom section.
  root: null
  # The label table, in CSV or Excel. With null, the root is searched for labels.csv or a public
  # data set's own label files, and pictures may lie in one folder per class. The word sagittal
  # takes the finder's selected picks as the labels.
  labels: null
  # With labels: sagittal, a table of reviewed labels, which win over the finder's.
  reviewed: null
  # The kind of data: slices (MRI scans), pictures, fields (tables of visual fields) or torchvision
  # (the MNIST and CIFAR families). auto tells slices from pictures.
  source: auto
  # What to do when a label names no slice, or contradicts another. skip leaves that study out, and
  # the report lists it.
  bad_labels: stop
  # For pictures: the class of each label, to rename or merge them. For example {0: healthy, 1:
  # diseased, 2: diseased}.
  classes: {}
  # For pictures: use a fixed random subset of about this many.
  limit: null
  # For pictures: retina crops each fundus photograph to a 256-pixel square.
  preprocess: none

# Ingest: how scans are recognised.
reading:
  # The axial images that a model is trained on: t1+t2, or t2 where no axial T1 is taken.
  sequences: t1+t2
  # Series descriptions to take as T1, and to prefer, such as "*ax t1*". Case is ignored.
  t1_descriptions: []
  # The same for T2. Other series are told apart by repetition and echo time, then by name.
  t2_descriptions: []
  # Who a study belongs to: its PatientID, its folder, or (auto) the PatientID if it is real.
  patient_from: auto
  # A table that states studies' patients and series, and overrides every guess.
  sample_sheet: null

# The synthetic data set, used only while data.root is null.
phantom:
  # What to simulate: lumbar (DICOM studies), fields (visual fields), textures or retinas.
  kind: lumbar
  # How many patients to simulate.
  patients: 50
  # Another seed gives other patients.
  seed: 0

# Register: correct the bias fields, and align each T2 slice with its T1.
registration:
  # Use fast, or paper for the evolution strategy of the slice paper (Natalia and others, 2022),
  # which is many times slower.
  method: fast

# The methods to compare. Each key takes a list, or the word all.
grid:
  # Any of features (a classifier on a pretrained network's features), bayes, guided and fuzzy. The
  # next three keys belong to features, and each of the others has its own section. With [], no
  # classifier is trained.
  methods: [features]
  # The pretrained networks. all means alexnet, densenet201, inceptionresnetv2, inceptionv3,
  # mobilenetv2, resnet18, resnet50, resnet101, vgg16, vgg19 and xception. timm:NAME is any timm
  # model, and A+B joins the features of two networks.
  backbones: [densenet201]
  # How the features are reduced: any of full (not at all), pca, fa, ica, nca, mrmr and chi2.
  reducers: [full, pca, chi2]
  # The classifiers: nearest neighbours (fknn, mknn, cknn, cosknn, cubknn, wknn), trees (ctree,
  # mtree, ftree), support vector machines (lsvm, qsvm, csvm, fgsvm, mgsvm, cgsvm), discriminants
  # (ld, qd), ensembles (bag, boost, rus), a new last layer (sgdm, rmsp, adam), and logistic.
  learners: [fgsvm, wknn]

# Features: each image is described by the input of a pretrained network's last layer.
features:
  # The side of the network's square input, in pixels. With null, each network uses its own.
  size: null
  # Average each image's features with its mirror image's.
  mirror: false
  # Your own files of pretrained weights, by backbone, for every method. Any other backbone's
  # weights are downloaded once.
  weights: {}

# Reduce: how many features to keep.
reduce:
  # The share of the variance that PCA keeps.
  pca_variance: 0.95
  # Shares of the full length for the other reducers, among which the search chooses. With none, the
  # lengths are those of the slice paper's Table 6.
  fractions: []

# Search: Bayesian optimisation, within each repeat's training patients.
search:
  # How many sets of hyperparameters are tried for each learner.
  evaluations: 12
  # How many validation folds there are. A patient's images stay in one fold.
  folds: 5

# Evaluate: repeated splits into training and test patients.
evaluation:
  # How many times the patients are split.
  repeats: 20
  # With patient, no patient is in both the training and the test set. With paper, images are copied
  # before they are split, which leaks, so use it only to compare with the slice paper.
  protocols: [patient]
  # The share of patients that each repeat tests on.
  test_share: 0.2
  # In training, the commonest class has at most this many times as many images as the next.
  common_class_cap: 3.0
  # Seeds the splits and everything that is fitted on them.
  seed: 0

# Model: from slice scores to one slice per level.
selection:
  # A model's pick is uncertain if its confidence, with that of a runner-up beside it, is less than
  # this.
  confidence: 0.8

# Where networks run.
compute:
  # auto takes a GPU if there is one that works. A change of device recomputes nothing.
  device: auto
  # auto is bfloat16 if this processor has it or the device is cuda, and else float32. Name one to
  # share results between different machines.
  precision: auto

# Bayesian fine-tuning: search how to train a pretrained network, and which half of it.
bayes:
  # Pretrained networks. The paper's: vgg16, vgg19, mobilenet, mobilenetv2, resnet50, resnet101,
  # densenet121, densenet169.
  backbones: [resnet18]
  # What to compare: baseline (one dense layer, no search), default (the search's first point),
  # searched, and searches that always train the same halves of the backbone: searched-frozen
  # (neither), searched-early, searched-late and searched-all.
  learners: [default, searched]
  # Side in pixels at which networks train.
  input_size: 224
  # Drop colour. Leave it off for lumbar composites, whose colours are T1 and T2.
  greyscale: false
  # Augmentation: angles in degrees. A training image is turned by one of them, or not at all. A
  # large turn makes one visual-field defect look like another.
  rotations: []
  # Augmentation: the most that is cut from a training image's side, as a share of it.
  crop: 0.0
  # Augmentation: the most that brightness changes, as a share. With no augmentation at all, frozen
  # layers run once instead of in every epoch.
  brightness: 0.0
  # Trials in a search, including that of the default hyperparameters.
  evaluations: 11
  # How many of the search.folds folds validate a trial. Each one trains a network.
  folds: 1
  # Lowest and highest number of epochs. The default is the highest.
  epochs: [10, 50]
  # Lowest and highest number of images in a step. The default is the highest.
  batch_size: [8, 32]
  # Lowest and highest learning rate. The default is the nearest to 0.001.
  learning_rate: [1e-05, 0.1]
  # Stop after so many epochs with no new low in validation error or loss. Null never stops.
  patience: 5
  # Give up a trial that is far behind the best one and is not catching up.
  stop_hopeless: true
  # Sides in pixels for baseline. Each gets its own leaderboard row.
  baseline_sizes: [224]
  # Epochs for baseline, which uses Adam and batches of 32.
  baseline_epochs: 50
  # The halves of the backbone that baseline trains: frozen (neither), early, late or all.
  baseline_trains: frozen

# Texture-guided transfer: choose the training images, and the layers to fine-tune.
guided:
  # Pretrained networks. The paper's: resnet50, densenet169, inceptionv3, vgg16, mobilenetv2.
  backbones: [mobilenetv2]
  # What to compare: a new classifier alone; chosen images, layers or both; the last layers (last-1
  # to last-3); the controls random-images and random-layers; and a plain CNN trained from nothing.
  learners:
    - classifier
    - images
    - layers
    - both
    - last-1
    - last-2
    - last-3
    - random-images
    - random-layers
    - plain
  # A folder of everyday photographs, like those that the backbones were pretrained on. Needed to
  # choose images, unless the data is synthetic.
  source_photos: null
  # Any of correlation, homogeneity, energy and lbp. Each gets its own leaderboard rows.
  textures: [energy]
  # Any of kl, js, hellinger, wasserstein and bhattacharyya. Each gets its own rows.
  divergences: [kl]
  # Keep the images whose divergence is below the mean, or above it. Each gets its own rows.
  keep: [below]
  # Whose mean divergence: that of the image's class, or of the source photographs.
  threshold: class
  # Images that a class keeps even if none of them passes the threshold.
  fewest_kept: 2
  # Levels to which a feature map is reduced before its texture is measured.
  grey_levels: 32
  # product is the paper's formula, which shrinks to a spike over many maps. tempered takes the n-th
  # root of the product of n distributions.
  conflation: tempered
  # Compare layers by their positive weights, or their negative ones. Each gets its own rows.
  signs: [positive]
  # How many convolution layers to fine-tune, chosen or random.
  layers: 3
  # Side in pixels at which networks train. Textures are always measured at 224.
  input_size: 224
  # Folds that validate a network. With 1, that fold's network is the final one; with more, the
  # final one is fitted on all training images.
  folds: 1
  # Passes over the training images.
  epochs: 20
  # Images in a training step.
  batch_size: 32
  # Adam's step size for the new classifier and the plain CNN.
  learning_rate: 0.001
  # Adam's step size for pretrained layers.
  fine_tuning_rate: 0.0001
  # Share of features dropped before the classifier, in training.
  dropout: 0.2

# A CNN trained from nothing, whose layers are sized by fuzzy rules.
fuzzy:
  # What to compare: the start network, the one sized by the rules, and those sized by random and
  # bayesian search.
  learners: [start, sized, random, bayesian]
  # Networks that each way of sizing may train, the starting one included.
  steps: 10
  # Each convolution layer's fewest, starting and most filters. Avoid starting at the middle of a
  # range: the paper's rules never move a layer from there.
  filters: [[16, 20, 32], [32, 56, 64], [64, 80, 128], [128, 224, 256], [256, 320, 512]]
  # Each dense layer's fewest, starting and most neurons, with two classes.
  binary_neurons: [[64, 112, 128], [128, 160, 256], [256, 448, 512]]
  # The same, with more than two classes.
  multiclass_neurons: [[256, 448, 512]]
  # The four corners of each trapezoid over validation accuracy, from 0 to 1.
  accuracy_terms:
    very_bad: [0.0, 0.0, 0.1, 0.3]
    bad: [0.1, 0.3, 0.4, 0.6]
    good: [0.4, 0.6, 0.7, 0.9]
    excellent: [0.7, 0.9, 1.0, 1.0]
  # The same over a layer's size, old or new: 0 is its fewest and 1 its most.
  size_terms:
    very_few: [0.0, 0.0, 0.1, 0.3]
    few: [0.1, 0.3, 0.4, 0.6]
    many: [0.4, 0.6, 0.7, 0.9]
    a_lot: [0.7, 0.9, 1.0, 1.0]
  # Each rule's accuracy, old size and new size. Every pair of terms needs a rule.
  rules:
    - [very_bad, very_few, a_lot]
    - [bad, very_few, many]
    - [good, very_few, few]
    - [excellent, very_few, very_few]
    - [very_bad, few, a_lot]
    - [bad, few, many]
    - [good, few, very_few]
    - [excellent, few, few]
    - [very_bad, many, very_few]
    - [bad, many, few]
    - [good, many, a_lot]
    - [excellent, many, many]
    - [very_bad, a_lot, very_few]
    - [bad, a_lot, few]
    - [good, a_lot, many]
    - [excellent, a_lot, a_lot]
  # Side in pixels at which networks train.
  input_size: 256
  # Folds that validate a network. With 1, that fold's network is the final one; with more, the
  # final one is fitted on all training images.
  folds: 1
  # Passes over the training images, for each network.
  epochs: 10
  # Images in a training step.
  batch_size: 32
  # Adam's step size.
  learning_rate: 0.001
  # Share of features dropped before the output layer, in training.
  dropout: 0.2

# Finder: train and measure your own weights. The defaults made the shipped ones.
finder:
  # Folders of sagittal slices, each with images.csv and, if it is labelled, discs.csv. With none,
  # no finder is trained.
  data: []
  # Folders of pictures that show no lumbar spine. Every second picture is kept for testing.
  negatives: []
  # How many batches to train on.
  steps: 8000
  # Random crops in each batch.
  batch_size: 64
  # AdamW's highest learning rate.
  learning_rate: 0.003
  # Seeds the first weights and the crops.
  seed: 0

# Predict: pick the slices of a folder of scans, as midslice predict does, in batches.
predict:
  # The folder or archive of scans, which is only ever read. With null, nothing is picked but the
  # synthetic cohort, if the project trains on one.
  root: null
  # With null, the finder picks. With results/model, the model that this project trains does. Any
  # other model's folder can be named too.
  model: null
  # For the finder: the slice through each disc's centre, or through its back edge.
  at: centre
  # A file of your own weights for the finder.
  finder: null
  # A sample sheet for these scans. With null, that of the reading section is used, unless it
  # belongs to another data.root.
  sample_sheet: null
  # A table of reviewed labels, which replace the picks.
  labels: null
  # Any of files, nifti, key-objects and disc-planes.
  exports: []
  # How many slices on each side of a pick are exported with it.
  neighbours: 0
  # Whether to write the review page.
  review: true
  # How many jobs share the studies. With null, there is one for about 200 DICOM studies.
  batches: null
