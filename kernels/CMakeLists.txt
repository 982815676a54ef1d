weir_layer(weir_kernels)
