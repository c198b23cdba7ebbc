pass = {
  name = "replace-rare-ops", title = "Replace rare ops by common ones",
  summary = "Replace old and rare spellings of an op by the one that targets have.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

rewrite "Copy CopyHost DebugGradientIdentity DeepCopy GuaranteeConst" { function(x) return Identity(x) end }
rewrite "BiasAddV1" { function(x, bias) return BiasAdd(x, bias) end }
rewrite "ParallelConcat" { function(...) return select("#", ...) > 1 and ConcatV2({ ... }, 0) or ... end }

rewrite "ConjugateTranspose" { function(x, order)
  return Transpose(x.dtype:find("complex") and Conj(x) or x, order)
end }

rewrite "Reverse" { function(x, flags)
  for axis, flag in ipairs(lib.values(flags)) do
    if flag and flag ~= 0 then
      x = ReverseV2(x, { axis - 1 })
    end
  end
  return x
end }

rewrite "BatchToSpace SpaceToBatch" { function(x, margins)
  local size = this:attr("block_size")
  return (this.op == "BatchToSpace" and BatchToSpaceND or SpaceToBatchND)(x, { size, size }, margins)
end }

rewrite "SparseMatMul" { function(a, b)
  return MatMul(lib.cast(a, "float32"), lib.cast(b, "float32"),
    { transpose_a = this:attr("transpose_a"), transpose_b = this:attr("transpose_b") })
end }

rewrite "Conv" { function(x, kernel)
  if x.rank ~= 4 and x.rank ~= 5 or this:attr("batch_dims") ~= 1 or this:attr("data_format") ~= "CHANNELS_LAST"
    or this:attr("padding") == "EXPLICIT" then
    decline(this.name .. " is no plain convolution of images or volumes with their channels last")
  end
  local attrs = { strides = this:attr("strides"), padding = this:attr("padding") }
  if #this:attr("dilations") > 0 then
    attrs.dilations = this:attr("dilations")
  end
  return (x.rank == 4 and Conv2D or Conv3D)(x, kernel, attrs)
end }

rewrite "FusedPadConv2D" { function(x, margins, kernel)
  if (x.shape or {})[1] ~= 1 then
    decline("TensorFlow's kernel for " .. this.name .. " computes something else on a batch of more than one image")
  end
  return Conv2D(MirrorPad(x, margins, { mode = this:attr("mode") }), kernel,
    { strides = this:attr("strides"), padding = this:attr("padding") })
end }

-- These two are for a target that has the op, but not in this dtype.
rewrite "Unpack" { function(x)
  local parts = {}
  for part = 1, this:attr("num") do
    parts[part] = GatherV2(x, part - 1, this:attr("axis"))
  end
  return table.unpack(parts)
end }

rewrite "Split" { function(axis, x)
  local count, parts = this:attr("num_split"), {}
  if x.rank < 1 then
    decline("the rank of " .. x.name .. " is not known")
  end
  axis = lib.values(axis)[1] % x.rank
  local length = lib.size_along(x, axis) // count
  for part = 1, count do
    parts[part] = GatherV2(x, Range(length * (part - 1), length * part, 1), axis)
  end
  return table.unpack(parts)
end }

rewrite "FusedBatchNormV2" { dtypes = { "float32" }, becomes = "FusedBatchNorm" }
rewrite "Empty" { function(shape) return Fill(shape, Constant(0, this:attr("dtype"))) end }

-- Each channel gets a kernel that is zero for all others.
rewrite "DepthwiseConv2dNativeBackpropInput" { function(sizes, kernel, x)
  local height, width, channels, multiplier = table.unpack(lib.sizes(kernel, 1))
  if height * width * channels * channels * multiplier > 1 << 24 then
    decline("the kernel of " .. this.name .. " would have more than 2^24 elements")
  end
  local is_own = Equal(Reshape(Range(0, channels, 1), { -1, 1, 1 }), Reshape(Range(0, channels, 1), { -1, 1 }))
  local whole = Reshape(ExpandDims(kernel, 3) * Cast(is_own, x.dtype), { height, width, channels, -1 })
  return this:add("Conv2DBackpropInput", { sizes, whole, x }, lib.attrs(this))
end }
