"""Sources of labelled pictures: folders, the MNIST and CIFAR families, and visual fields."""
