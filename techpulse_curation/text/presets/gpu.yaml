# The default recipe, with NVIDIA's domain and quality classifiers in place of the built-in ones.
# It needs the `models` extra and, for more than a sample, an NVIDIA GPU.
classified:
  model: nemo
