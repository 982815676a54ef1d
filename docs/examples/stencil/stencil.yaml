# weir run stencil.yaml input=field.npy output=smooth.npy --plugin build/stencil.so
variables:
  input:
  output:

steps:
  read:
    params: {path: $input}
  stencil:
    inputs: read
  write:
    inputs: stencil
    params: {path: $output}
