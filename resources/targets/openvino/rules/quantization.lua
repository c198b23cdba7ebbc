-- Behind a FakeQuant, OpenVINO computes in eight bits for as long as it can.

local form = lib.fault_group("openvino-form")

local function is_fake_quant(node) return node.op:find("^FakeQuantWithMinMax") end

local function stays_in_eight_bits(node)
  return node.op == "Relu" or lib.any(
    { "add", "concat", "multiply", "pad", "pool", "rearrangement", "reshape", "resize", "slice", "split" },
    function(family) return node:is(family) end)
end

local function joins_other_steps(concat)
  local parts, ranges = concat:inputs(), {}
  table.remove(parts, concat.op == "Concat" and 1 or #parts)
  for position, part in ipairs(parts) do
    local source = lib.producer(part)
    if not is_fake_quant(source) then
      return true
    end
    local low, high = lib.quantization_range(source)
    ranges[position] = { source:attr("num_bits"), source:attr("narrow_range") and 1 or 0, low, high }
    if not (low and high and lib.equal(ranges[position], ranges[1])) then
      return true
    end
  end
end

local leaves_the_steps = lib.set("AvgPool AvgPool3D ClipByValue Maximum Minimum Relu6")

local is_rounded_again = lib.reaches(lib.consumers_of, stays_in_eight_bits, function(node)
  return leaves_the_steps[node.op] or node:is("concat") and joins_other_steps(node)
end)

form "openvino-eight-bit-rounding" {
  ops = "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
  where = function(x) return not lib.is_weight(x) and is_rounded_again(this) end,
  cause = "Behind a {op}, OpenVINO can round an AvgPool, a clip or a ConcatV2 to eight bits",
  help = "TensorFlow computes them in floats. The node is rewritten as arithmetic, so that OpenVINO does too, up to "
    .. "the next FakeQuant.",
  severity = "unknown",
  unsupported = true,
}
