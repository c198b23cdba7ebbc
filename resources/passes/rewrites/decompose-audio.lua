pass = {
  name = "decompose-audio", title = "Decompose AudioSpectrogram and Mfcc",
  summary = "Write AudioSpectrogram as a strided convolution, and Mfcc as two matrix products.",
  exactness = "conditional",
  condition = "frequencies more than 100 dB below the loudest of their frame do not count, since TensorFlow computes "
    .. "these two in float64",
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

local function sample_rate_of(mfcc)
  local rate = mfcc:input(1)
  if lib.producer(rate).op == "DecodeWav" then
    decline(mfcc.name .. " takes the sample rate of a WAV file; to feed samples, give "
      .. "--pass replace-input-pipeline:sample_rate=N before this pass")
  end
  return lib.values(rate)[1]
end

-- Each filter is a cosine or a sine of the transform, times the periodic Hann window.
rewrite "AudioSpectrogram" { function(samples)
  local window, channels, length = this:attr("window_size"), (samples.shape or {})[2] or -1, 1
  while length < window do
    length = 2 * length
  end
  if channels < 1 then
    decline("the channels of " .. samples.name .. " are not known; give the shapes of the model's inputs")
  elseif samples.shape[1] < 0 then
    exactness("conditional", "the audio is at least as long as the window")
  elseif samples.shape[1] < window then
    decline(samples.name .. " is shorter than the window")
  end
  -- Before an Mfcc that stays with the host, it would only become one more part of a split.
  for _, use in ipairs((lib.takers(this:output(0)))) do
    if use.node.op == "Mfcc" then
      sample_rate_of(use.node)
    end
  end
  local bins = length // 2 + 1
  local signal = Reshape(channels > 1 and Transpose(samples, { 1, 0 }) or samples, { channels, 1, -1, 1 })
  local function squared(wave)
    local filters = lib.matrix(window, bins, function(at, bin)
      return (0.5 - 0.5 * math.cos(2 * math.pi * at / window)) * wave(2 * math.pi * (at * bin % length) / length)
    end, "float32", { 1, window, 1, bins })
    return Square(Conv2D(signal, filters, { strides = { 1, 1, this:attr("stride"), 1 }, padding = "VALID" }))
  end
  local power = squared(math.cos) + squared(math.sin)
  return Reshape(this:attr("magnitude_squared") and power or Sqrt(power), { channels, -1, bins })
end }

local function mel_of(hertz) return 1127 * math.log(1 + hertz / 700) end

-- Triangles that are evenly spaced in mel, each from the middle of the one before to that of the next.
local function mel_weights(bins, bands, rate)
  local lowest, highest = this:attr("lower_frequency_limit"), this:attr("upper_frequency_limit")
  local spacing, hertz_per_bin = (mel_of(highest) - mel_of(lowest)) / (bands + 1), rate / 2 / (bins - 1)
  local first, last = math.floor(1.5 + lowest / hertz_per_bin), math.floor(highest / hertz_per_bin)
  if last >= bins then
    decline(this.name .. " has an upper_frequency_limit above half the sample rate")
  end
  return lib.matrix(bins, bands, function(bin, band)
    local distance = (mel_of(bin * hertz_per_bin) - mel_of(lowest)) / spacing - (band + 1)
    return bin >= first and bin <= last and math.max(1 - math.abs(distance), 0) or 0
  end)
end

rewrite "Mfcc" { function(power)
  local channels, _, bins = table.unpack(power.shape or {})
  if not bins or channels < 1 or bins < 1 then
    decline("the shape of " .. power.name .. " is not known; give the shapes of the model's inputs")
  end
  local bands, count = this:attr("filterbank_channel_count"), this:attr("dct_coefficient_count")
  local weights = mel_weights(bins, bands, sample_rate_of(this))
  local cosines = lib.matrix(bands, count, function(band, order)
    return math.sqrt(2 / bands) * math.cos(order * math.pi / bands * (band + 0.5))
  end)
  local levels = Log(Maximum(MatMul(Sqrt(Reshape(power, { -1, bins })), weights), 1e-12))
  return Reshape(MatMul(levels, cosines), { channels, -1, count })
end }
