-- The magnitudes of tf.signal.stft.

local tensors = require "layers.parts.tensors"

-- What the node takes, if it has that op.
local function before(tensor, op)
  return (tensors.made_by(tensor, op) or decline("it is no " .. op)):input(0)
end

local function counts_from_zero(tensor)
  local range = tensors.made_by(tensor, "Range")
  return range and tensors.number(range:input(0)) == 0 and tensors.number(range:input(2)) == 1
end

-- tf.signal.frame cuts the signal into pieces, and gathers piece hop * frame + place. Returns the hop.
local function hop_of(indices)
  local sum = tensors.made_by(indices, "Add", "AddV2")
  if sum then
    local starts, hop = tensors.scaled(before(sum:input(0), "Reshape"))
    return starts and counts_from_zero(starts) and counts_from_zero(before(sum:input(1), "Reshape"))
      and tensors.size(sum:input(0), 1) == 1 and tensors.size(sum:input(1), 0) == 1 and hop
  end
  local values, width = tensors.values(indices), tensors.size(indices, -1)
  local hop = values and (values[width + 1] or 1)
  for position, value in ipairs(values or {}) do
    hop = value == (position - 1) // width * (hop or 0) + (position - 1) % width and hop
  end
  return hop
end

-- The signal, the length of a frame, and the step from one to the next.
local function before_framing(frames)
  local gather = tensors.made_by(before(frames, "Reshape"), "GatherV2") or decline("it has no frames")
  local pieces, indices = gather:input(0), gather:input(1)
  local slice = tensors.made_by(before(pieces, "Reshape"), "StridedSlice") or decline("it has no frames")
  local length, piece, hop = tensors.size(frames, -1), tensors.size(pieces, -1), hop_of(indices)
  local function all_are(tensor, wanted)
    local values = tensors.values(tensor)
    return values and math.min(table.unpack(values)) == wanted and math.max(table.unpack(values)) == wanted
  end
  if not (hop and piece > 0 and tensors.size(indices, -1) * piece == length and all_are(slice:input(1), 0)
    and all_are(slice:input(3), 1) and lib.equal(tensors.axes(gather:input(2), pieces.rank), { pieces.rank - 2 })) then
    decline("it has no frames")
  end
  return slice:input(0), length, hop * piece
end

-- A frame that is shorter than the transform gets zeros at its end.
local function before_padding(tensor)
  local pad = tensors.made_by(tensor, "Pad")
  local paddings = pad and tensors.values(pad:input(1))
  return paddings and math.max(0, table.unpack(paddings, 1, #paddings - 1)) == 0 and pad:input(0) or tensor
end

layer "Spectrogram" {
  family = "other",
  opens = true,
  describe = function(found)
    local parameters = found.parameters
    return { "window " .. parameters.frame_length, "step " .. parameters.frame_step,
      tensors.counted(parameters.fft_length // 2 + 1, "bin") }
  end,
  match = function(windowed, fft_length) return ComplexAbs(RFFT(windowed, fft_length)) end,
  read = function(windowed, fft_length)
    local frames, window = before_padding(windowed), nil
    if tensors.made_by(frames, "Mul") then
      window, frames = tensors.sides(tensors.producer(frames), lib.is_fixed)
    end
    local x, length, step = before_framing(frames or decline("its window is no weight"))
    local size = tensors.number(fft_length)
    return size and size >= length and (not window or lib.equal(tensors.weight_sizes(window), { length })) and {
      inputs = { x = x }, weights = { window = tensors.shaped(window, { length }) },
      parameters = { frame_length = length, frame_step = step, fft_length = size },
    }
  end,
}
