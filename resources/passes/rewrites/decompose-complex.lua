pass = {
  name = "decompose-complex", title = "Decompose complex tensors and Fourier transforms",
  summary = "Write each complex tensor as two real ones, and each Fourier transform as products with real matrices.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "unsupported-op/complex" },
}

-- A pair is { re = tensor, im = tensor }. Both have the whole shape, and one of them is nil where it is all zeros.

local part_dtype = { complex64 = "float32", complex128 = "float64" }
-- The matrices of one transform then take 64 MiB.
local LONGEST_TRANSFORM = 4096

local function each_part(z, compute)
  return { re = z.re and compute(z.re), im = z.im and compute(z.im) }
end

local function part(z, name)
  z.zeros = not z[name] and (z.zeros or ZerosLike(z.re or z.im)) or z.zeros
  return z[name] or z.zeros
end

local function plus(x, y) return x and y and x + y or x or y end

local function minus(x, y) return x and y and x - y or x or y and -y end

local function conjugate(z) return { re = z.re, im = z.im and -z.im } end

local function product(z, w, multiply)
  local function times(x, y) return x and y and multiply(x, y) end
  return { re = minus(times(z.re, w.re), times(z.im, w.im)), im = plus(times(z.re, w.im), times(z.im, w.re)) }
end

-- The pair divided by a factor that keeps its squares from overflow and underflow, their sum, and that factor.
local function scaled(z)
  local factor = lib.clip(plus(z.re and Abs(z.re), z.im and Abs(z.im)), 2 ^ -80, 2 ^ 80)
  local small = each_part(z, function(x) return x / factor end)
  return small, plus(small.re and Square(small.re), small.im and Square(small.im)), factor
end

local function magnitude(z)
  if not (z.re and z.im) then
    return Abs(z.re or z.im)
  end
  local _, squares, factor = scaled(z)
  return Sqrt(squares) * factor
end

local function angle(z) return Atan2(part(z, "im"), part(z, "re")) end

local function quotient(z, w)
  if not w.im then
    return each_part(z, function(x) return x / w.re end)
  end
  local small, squares, factor = scaled(w)
  return each_part(product(z, conjugate(small), Mul), function(x) return x / squares / factor end)
end

-- Fourier transforms ---------------------------------------------------------------------------------------------

local function with(list, position, item)
  local copy = lib.append({}, list)
  copy[position] = item
  return copy
end

-- The cosines and sines of `length` steps around the circle. Zeros are exact, since an Angle sees their neighbours.
local function circle(length, direction)
  local cosines, sines = {}, {}
  for step = 0, length - 1 do
    local turn, quarters = 2 * math.pi * step / length, 4 * step % length == 0 and 4 * step // length
    cosines[step] = quarters and quarters % 2 == 1 and 0 or math.cos(turn)
    sines[step] = quarters and quarters % 2 == 0 and 0 or direction * math.sin(turn)
  end
  return cosines, sines
end

-- The matrix of a transform, as a pair. `form` has its length, terms and results, and whether it `is_inverse`.
local function waves_of(form, dtype)
  local length = form.length
  if length < 1 or length > LONGEST_TRANSFORM then
    decline(("%s has the length %d, and its matrices are written for 1 to %d"):format(this.name, length,
      LONGEST_TRANSFORM))
  end
  local function matrix(steps)
    return lib.matrix(form.terms, form.results, function(term, result)
      -- A real signal's spectrum leaves out the mirror image of these terms.
      local count = form.gives_real and 2 * term % length ~= 0 and 2 or 1
      return steps[term * result % length] * (form.is_inverse and count / length or 1)
    end, dtype)
  end
  local cosines, sines = circle(length, form.is_inverse and 1 or -1)
  return { re = matrix(cosines), im = matrix(sines) }
end

local function transform_last_axis(z, sizes, form)
  local rank, sample = #sizes, z.re or z.im
  local wanted, waves = with(sizes, rank, form.results), waves_of(form, lib.base_dtype(sample))
  local rows = each_part(z, function(x)
    if sizes[rank] ~= form.terms then
      local starts, lengths = {}, {}
      for axis = 1, rank do
        starts[axis], lengths[axis] = 0, axis == rank and form.terms or -1
      end
      x = Slice(x, starts, lengths)
    end
    return rank == 2 and x or Reshape(x, { -1, form.terms })
  end)
  local result = product(rows, waves, MatMul)
  if form.gives_real then
    this.graph:sweep({ result.im })
    result.im = nil
  end
  if rank == 2 then
    return result
  elseif #lib.filter(wanted, function(size) return size < 0 end) > 1 then
    wanted = ConcatV2({ Slice(Shape(sample), { 0 }, { rank - 1 }), Constant({ form.results }, "int32") }, 0)
  end
  return each_part(result, function(x) return Reshape(x, wanted) end)
end

local function transform_axis(z, sizes, axis, form)
  if sizes[axis] >= 0 and sizes[axis] < form.terms then
    decline(this.name .. " takes fewer elements than its fft_length needs")
  elseif axis == #sizes then
    return transform_last_axis(z, sizes, form)
  end
  local order = {}
  for position = 1, #sizes do
    order[position] = position - 1
  end
  order[axis], order[#sizes] = #sizes - 1, axis - 1
  local function swap(x) return Transpose(x, order) end
  local swapped = with(with(sizes, axis, sizes[#sizes]), #sizes, sizes[axis])
  return each_part(transform_last_axis(each_part(z, swap), swapped, form), swap)
end

local function fourier(z, given_lengths)
  local inverse, real, count = this.op:match("^(I?)(R?)FFT(%d?)")
  local sizes, is_inverse = this:input(0).shape or {}, inverse ~= ""
  count = tonumber(count) or 1
  local lengths = given_lengths and lib.values(given_lengths) or { table.unpack(sizes, #sizes - count + 1, #sizes) }
  if #sizes < count or not lib.is_static(lengths) then
    decline("the shape of " .. this:input(0).name .. " is not known; give the shapes of the model's inputs")
  end
  z = type(z) == "table" and z or { re = z }
  for step = 1, count do
    -- The last axis is the one on which the signal is real.
    local nth = is_inverse and step or count + 1 - step
    local axis, length, is_real = #sizes - count + nth, lengths[nth], real ~= "" and nth == count
    local form = { length = length, terms = length, results = length, is_inverse = is_inverse,
      gives_real = is_real and is_inverse }
    if is_real then
      form[is_inverse and "terms" or "results"] = length // 2 + 1
    end
    z, sizes = transform_axis(z, sizes, axis, form), with(sizes, axis, form.results)
  end
  return real ~= "" and is_inverse and z.re or z
end

-- The ops --------------------------------------------------------------------------------------------------------

-- By op: its results from its inputs, with a pair for each that is complex.
local formulas = {}

local function define(ops, formula)
  for op in ops:gmatch("%S+") do
    formulas[op] = formula
  end
end

local function is_pair(value) return type(value) == "table" end

-- The node's own op, on one part of each pair.
local function copy_on(name, operands, op)
  local attrs, inputs = lib.attrs(this), {}
  for key, value in pairs(attrs) do
    attrs[key] = part_dtype[value] or value
  end
  for position, operand in ipairs(operands) do
    inputs[position] = is_pair(operand) and part(operand, name) or operand
  end
  return this:add(op or this.op, inputs, attrs).node:outputs()
end

local function linear(operands, op)
  local results = {}
  for _, name in ipairs({ "re", "im" }) do
    if lib.any(operands, function(operand) return is_pair(operand) and operand[name] end) then
      for position, output in ipairs(copy_on(name, operands, op)) do
        results[position] = results[position] or {}
        results[position][name] = output
      end
    end
  end
  return table.unpack(results)
end

define("Add AddN AddV2 BiasAdd BroadcastTo Concat ConcatV2 Cumsum EnsureShape ExpandDims Fill Gather GatherNd GatherV2 "
  .. "Identity Mean MirrorPad Neg Pack Pad PadV2 PreventGradient Reshape ReverseV2 Roll Select SelectV2 Slice Snapshot "
  .. "Split SplitV Squeeze StopGradient StridedSlice Sub Sum Tile Transpose Unpack ZerosLike",
  function(...) return linear({ ... }) end)
define("Rank Shape Size", function(z) return copy_on(z.re and "re" or "im", { z })[1] end)
define("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D IRFFT IRFFT2D IRFFT3D RFFT RFFT2D RFFT3D", fourier)
define("Div RealDiv", quotient)
define("Inv Reciprocal", function(z) return quotient({ re = Constant(1, (z.re or z.im).dtype) }, z) end)

define("MatMul BatchMatMul BatchMatMulV2", function(z, w)
  z, w = this:attr("adj_x") and conjugate(z) or z, this:attr("adj_y") and conjugate(w) or w
  return product(z, w, function(x, y) return copy_on(nil, { x, y })[1] end)
end)

formulas.Angle, formulas.ComplexAbs, formulas.Conj = angle, magnitude, conjugate

function formulas.Real(z) return part(z, "re") end

function formulas.Imag(z) return part(z, "im") end

function formulas.Mul(z, w) return product(z, w, Mul) end

function formulas.Square(z) return product(z, z, Mul) end

function formulas.Log(z) return { re = Log(magnitude(z)), im = angle(z) } end

function formulas.OnesLike(z) return { re = OnesLike(z.re or z.im) } end

function formulas.ConjugateTranspose(z, order) return linear({ conjugate(z), order }, "Transpose") end

function formulas.Exp(z)
  local length = z.re and Exp(z.re)
  if not z.im then
    return { re = length }
  end
  return each_part({ re = Cos(z.im), im = Sin(z.im) }, function(x) return length and x * length or x end)
end

function formulas.Complex(x, y)
  local function is_zero(tensor) return tensor.rank == 0 and (lib.constant_values(tensor) or {})[1] == 0 end
  if is_zero(y) then
    return { re = x }
  elseif is_zero(x) then
    return { im = y }
  elseif lib.same_sizes(x.shape, y.shape) then
    return { re = x, im = y }
  end
  return { re = x + ZerosLike(y), im = y + ZerosLike(x) }
end

function formulas.Cast(z)
  local wanted = this:attr("DstT")
  local dtype = part_dtype[wanted] or wanted
  local function cast(x) return x.dtype == dtype and x or Cast(x, dtype) end
  if wanted == "bool" then
    decline(this.name .. " casts a complex number to bool")
  elseif not part_dtype[wanted] then
    return cast(part(z, "re"))
  end
  return each_part(is_pair(z) and z or { re = z }, cast)
end

function formulas.Const()
  local value = this:attr("value")
  local function constant(numbers)
    numbers = numbers or decline(this.name .. " is damaged, or too large")
    local tensor = Constant(numbers, part_dtype[value.dtype], value.shape)
    for _, control in ipairs(this:controls()) do
      tensor.node:add_control(control)
    end
    return tensor
  end
  local function has_any(numbers) return lib.any(numbers or {}, function(number) return number ~= 0 end) end
  local im = has_any(value.imaginary) and constant(value.imaginary) or nil
  return { re = (not im or has_any(value.real)) and constant(value.real) or nil, im = im }
end

-- The graph ------------------------------------------------------------------------------------------------------

local function is_complex(tensor) return part_dtype[lib.base_dtype(tensor)] end

-- The nodes that complex tensors join to this one.
local function region_of(start)
  return select(2, lib.search({ start }, function(node, visit)
    for _, input in ipairs(lib.filter(node:inputs(), is_complex)) do
      visit(input.node)
    end
    for _, use in ipairs(node:uses()) do
      if use.input and is_complex(node:output(use.output)) then
        visit(use.node)
      end
    end
  end))
end

local function require_formulas(region)
  for _, node in ipairs(region) do
    if node:is("fed") or node.is_public and lib.any(node:outputs(), is_complex) then
      decline(node.name .. " is complex, and an input or an output; export its real and imaginary parts")
    elseif not formulas[node.op] then
      decline(("%s (%s) has no form for pairs of real tensors"):format(node.name, node.op))
    end
  end
end

-- Each after those that it takes.
local function in_order(region)
  local ordered, waiting = {}, {}
  for _, node in ipairs(region) do
    waiting[node] = #lib.filter(node:inputs(), is_complex)
    ordered[#ordered + 1] = waiting[node] == 0 and node or nil
  end
  for _, node in ipairs(ordered) do
    for _, use in ipairs(node:uses()) do
      if use.input and is_complex(node:output(use.output)) then
        waiting[use.node] = waiting[use.node] - 1
        ordered[#ordered + 1] = waiting[use.node] == 0 and use.node or nil
      end
    end
  end
  return #ordered == #region and ordered or decline(region[1].name .. " lies on a cycle")
end

local function after_controls(x)
  local waiting = Identity(x)
  for _, control in ipairs(this:controls()) do
    waiting.node:add_control(control)
  end
  return waiting
end

local function decompose(graph, region)
  require_formulas(region)
  local pair_of, ends, made = {}, {}, {}
  for _, node in ipairs(in_order(region)) do
    lib.beside(node)
    local operands = node:inputs()
    for position, input in ipairs(operands) do
      operands[position] = pair_of[input] or input
      -- A known operand, such as an fft_length, may go unused.
      if input.values then
        node:keep_waiting(input)
      end
    end
    for position, result in ipairs({ formulas[node.op](table.unpack(operands)) }) do
      if not is_pair(result) then
        -- A part may be wanted twice, so the node must not take over the one that computes it.
        table.insert(ends, { node = node, value = result, holder = graph:add("held", "NoOp", { result }) })
      else
        pair_of[node:output(position - 1)] =
          #node:controls() > 0 and node.op ~= "Const" and each_part(result, after_controls) or result
      end
    end
  end
  for _, node in ipairs(region) do
    local z = pair_of[node:output(0)]
    for _, use in ipairs(z and node:uses() or {}) do
      if not use.input then
        use.node:remove_control(node)
        use.node:add_control(z.re or z.im)
      end
    end
    for _, output in ipairs(z and node:outputs() or {}) do
      each_part(pair_of[output], function(x) table.insert(made, x.node) end)
    end
  end
  for _, last in ipairs(ends) do
    graph:remove(last.holder)
    last.node:replace(last.value)
  end
  graph:sweep(lib.filter(lib.append(made, region), function(node) return node.exists end))
end

local function crosses_call(region)
  return lib.any(region, function(node) return node.is_call or node.op == "_Arg" or node.op == "_Retval" end)
end

local function regions_in(model)
  local regions, is_seen = {}, {}
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes()) do
      if not is_seen[node] and lib.any(node:outputs(), is_complex) then
        regions[#regions + 1] = region_of(node)
        for _, member in ipairs(regions[#regions]) do
          is_seen[member] = true
        end
      end
    end
  end
  return regions
end

function run(model)
  if lib.any(regions_in(model), crosses_call) then
    lib.inline_calls(model, true)
  end
  for _, region in ipairs(regions_in(model)) do
    -- With an object graph, a function stays though it has been inlined.
    if not (model.has_object_graph and crosses_call(region)) then
      attempt(decompose, region[1].graph, region)
    end
  end
end

local is_tried = {}

function repair(graph, node)
  if is_tried[node] then
    return
  end
  local region = region_of(node)
  for _, member in ipairs(region) do
    is_tried[member] = true
  end
  if not crosses_call(region) then
    decompose(graph, region)
  elseif not is_tried[pass] then
    -- The nodes then have new findings, which bring the pass back.
    is_tried[pass] = true
    lib.inline_calls(graph:graph(), true)
  end
end
