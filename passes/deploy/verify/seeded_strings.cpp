#include "deploy/verify/seeded_strings.h"

#include "base/little_endian.h"
#include "deploy/verify/feeds.h"
#include "tensorflow/wire.h"

#include <zlib.h>

#include <cmath>
#include <numbers>

namespace gm {
namespace {

/// A WAV file of one second at 16 kHz: bursts of gliding tones over noise.
std::string seededRecording(std::mt19937& random)
{
    constexpr std::uint32_t kRate = 16000;
    constexpr std::uint32_t kBytes = 2 * kRate;
    constexpr std::uint32_t kMonoPcm = 0x00010001;
    constexpr std::uint32_t kTwoBytesOf16Bits = 0x00100002;
    std::string file = "RIFF";
    appendLittleEndian(file, kBytes + 36);
    file += "WAVEfmt ";
    for (const std::uint32_t word : {std::uint32_t{16}, kMonoPcm, kRate, kBytes, kTwoBytesOf16Bits})
        appendLittleEndian(file, word);
    file += "data";
    appendLittleEndian(file, kBytes);
    const double loudness = std::pow(0.01, shareFrom(random));
    const double noise = shareFrom(random);
    double phase = 0;
    double pitch = 0;
    double level = 0;
    for (std::uint32_t at = 0; at + 1 < kRate; ++at) {
        if (at % (kRate / 8) == 0) {
            pitch = shareFrom(random) * std::numbers::pi / 4;
            level = shareFrom(random) * loudness * INT16_MAX;
        }
        phase += pitch + (at % (kRate / 8) * 1e-5);
        appendLittleEndian(
            file, static_cast<std::int16_t>(level * std::lerp(std::sin(phase), (2 * shareFrom(random)) - 1, noise)));
    }
    // NumPy drops the zero bytes at the end of a string.
    appendLittleEndian(file, std::int16_t{-1});
    return file;
}

std::string bigEndian(std::uint32_t value)
{
    std::string bytes;
    appendLittleEndian(bytes, value);
    return {bytes.rbegin(), bytes.rend()};
}

/// A PNG file, which DecodeJpeg reads too: waves of colour under noise. All have one size, so that they can be stacked.
std::string seededImage(std::mt19937& random)
{
    constexpr int kHeight = 96;
    constexpr int kWidth = 128;
    constexpr int kChannels = 3;
    const double down = shareFrom(random) / 4;
    const double across = shareFrom(random) / 4;
    std::string rows;
    for (int row = 0; row < kHeight; ++row) {
        rows += '\0';
        for (int at = 0; at < kWidth * kChannels; ++at) {
            const double wave = std::sin((row * down) + (at * across / kChannels) + (at % kChannels * 2));
            rows += static_cast<char>(std::lround(UINT8_MAX * std::lerp((1 + wave) / 2, shareFrom(random), 0.3)));
        }
    }
    const auto bytesOf = [](std::string& text) { return reinterpret_cast<Bytef*>(text.data()); };
    uLongf size = compressBound(rows.size());
    std::string packed(size, '\0');
    compress(bytesOf(packed), &size, bytesOf(rows), rows.size());
    packed.resize(size);
    const std::string eightBitRgb("\x08\x02\0\0\0", 5);
    std::string file = "\x89PNG\r\n\x1a\n";
    for (std::string chunk :
         {"IHDR" + bigEndian(kWidth) + bigEndian(kHeight) + eightBitRgb, "IDAT" + packed, std::string("IEND")})
        file += bigEndian(chunk.size() - 4) + chunk + bigEndian(crc32(0, bytesOf(chunk), chunk.size()));
    return file;
}

/// One in eight is no word of the vocabulary.
std::string seededWord(const StringRole& role, std::mt19937& random)
{
    constexpr unsigned kLetters = 26;
    if (!role.vocabulary.empty() && random() % 8 != 0)
        return std::string(role.vocabulary[random() % role.vocabulary.size()]);
    std::string word(1 + (random() % 8), ' ');
    std::ranges::generate(word, [&] { return static_cast<char>('a' + (random() % kLetters)); });
    return word;
}

std::string seededSentence(const StringRole& role, std::mt19937& random)
{
    constexpr unsigned kMostWords = 40;
    std::string sentence = seededWord(role, random);
    for (auto left = random() % (random() % 2 == 0 ? 4 : kMostWords); left > 0; --left)
        sentence += " " + seededWord(role, random);
    return sentence;
}

std::optional<std::string> seededString(const StringRole& role, std::mt19937& random);

double seededNumber(const InputRole& role, DType type, std::mt19937& random)
{
    const double share = shareFrom(random);
    if (role.kind == InputRole::Kind::Ids)
        return std::floor(std::lerp(static_cast<double>(role.lowest), static_cast<double>(role.highest + 1), share));
    if (!role.thresholds.empty() && random() % 2 == 0)
        return *std::next(role.thresholds.begin(), static_cast<std::ptrdiff_t>(random() % role.thresholds.size()));
    return isFloat(type) ? (share - 0.25) * (random() % 4 == 0 ? 100 : 2) : std::floor(share * share * 8);
}

/// A tf.train.Feature. Strings that have no role are words.
Rope seededFeature(const StringRole::Feature& feature, std::mt19937& random)
{
    enum List : std::uint8_t { Bytes = 1, Floats = 2, Integers = 3 };
    Rope values;
    for (Dim left = feature.count >= 0 ? feature.count : 1 + static_cast<Dim>(random() % 3); left > 0; --left) {
        if (feature.strings)
            wire::putBytes(values, 1, seededString(*feature.strings, random).value_or(seededWord({}, random)));
        else if (isFloat(feature.dtype))
            wire::putFloat(values, 1, static_cast<float>(seededNumber(feature.numbers, feature.dtype, random)));
        else
            wire::putInt(values, 1, toInteger(seededNumber(feature.numbers, feature.dtype, random)));
    }
    const List numbers = isFloat(feature.dtype) ? Floats : Integers;
    return wire::message({{feature.strings ? Bytes : numbers, values}});
}

std::string seededExample(const StringRole& role, std::mt19937& random)
{
    Rope features;
    for (const StringRole::Feature& feature : role.features)
        wire::putMapEntry(features, 1, feature.key, seededFeature(feature, random));
    // NumPy drops the zero bytes at the end of a string.
    wire::putMapEntry(features, 1, "graphmedic/end", wire::message({{1, wire::message({{1, std::string_view(".")}})}}));
    return wire::message({{1, features}}).flatten();
}

std::optional<std::string> seededString(const StringRole& role, std::mt19937& random)
{
    switch (role.kind) {
        using enum StringRole::Kind;
    case Word:
        return seededWord(role, random);
    case Sentence:
        return seededSentence(role, random);
    case Number:
        return std::to_string(random() % 100);
    case Recording:
        return seededRecording(random);
    case Image:
        return seededImage(random);
    case Example:
        return seededExample(role, random);
    case Unknown:
        break;
    }
    return std::nullopt;
}

} // namespace

std::optional<Tensor> seededStrings(const StringRole& role, const Shape& shape, std::mt19937& random)
{
    Tensor tensor{DType::String, shape};
    while (std::ssize(tensor.strings) < shape.elementCount()) {
        std::optional<std::string> next = seededString(role, random);
        if (!next)
            return std::nullopt;
        tensor.strings.push_back(*std::move(next));
    }
    return tensor;
}

std::string describe(const StringRole& role)
{
    switch (role.kind) {
        using enum StringRole::Kind;
    case Word:
    case Sentence:
        return role.vocabulary.empty() ? "made-up words"
                                       : fmt::format("some of the {} words of its tables", role.vocabulary.size());
    case Number:
        return "numbers";
    case Recording:
        return "WAV files";
    case Image:
        return "PNG files";
    case Example:
        return fmt::format("tf.Examples with {}", counted(role.features.size(), "feature"));
    case Unknown:
        break;
    }
    return {};
}

} // namespace gm
