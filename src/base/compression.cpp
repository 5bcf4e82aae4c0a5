#include "base/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <new>
#include <vector>

#include "base/replay.hpp"

namespace evtool {
namespace {

constexpr int gzip_window_bits = 15 + 16;

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

bool is_zstd(std::string_view bytes) {
  const bool skippable_frame =  // pzstd starts with one.
      bytes.size() >= 4 && (bytes[0] & 0xf0) == 0x50 && bytes.substr(1, 3) == "\x2a\x4d\x18";
  return skippable_frame || bytes.starts_with("\x28\xb5\x2f\xfd");
}

class Decoder : public Replay {
 public:
  using Replay::Replay;

  std::size_t read(std::span<char> buffer) final {
    while (!fault_) {
      // A decoder can hold output back, so it is asked before more input is fetched.
      if (in_frame_ || !pending_.empty()) {
        if (const std::size_t made = step(buffer)) return made;
      }
      if (!pending_.empty() || fault_) continue;
      pending_ = {input_.data(), Replay::read(input_)};
      if (!pending_.empty()) continue;
      if (in_frame_) fault_ = "the compressed data is cut short";
      break;
    }
    return 0;
  }
  [[nodiscard]] std::optional<std::string> fault() const final { return fault_; }

 protected:
  // Consumes from `pending_` and returns the bytes made.
  virtual std::size_t step(std::span<char> buffer) = 0;

  std::string_view pending_;
  std::optional<std::string> fault_;
  bool in_frame_ = false;

 private:
  std::vector<char> input_ = std::vector<char>(1 << 16);
};

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder(std::unique_ptr<ByteSource> source, std::string head)
      : Decoder(std::move(source), std::move(head)) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder() override { inflateEnd(&stream_); }

 private:
  std::size_t step(std::span<char> buffer) override {
    // Tapes and some archives pad a file with zeros.
    if (!in_frame_)
      pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), pending_.size()));
    if (!in_frame_ && pending_.empty()) return 0;
    stream_.next_in = reinterpret_cast<const Bytef*>(pending_.data());
    stream_.avail_in = static_cast<uInt>(pending_.size());
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    const int code = inflate(&stream_, Z_NO_FLUSH);
    pending_.remove_prefix(pending_.size() - stream_.avail_in);
    in_frame_ = code != Z_STREAM_END;
    if (code == Z_STREAM_END) {
      inflateReset(&stream_);  // Members may follow one another.
    } else if (code != Z_OK && code != Z_BUF_ERROR) {
      fault_ = std::string("the gzip data is damaged: ") +
               (stream_.msg != nullptr ? stream_.msg : zError(code));
    }
    return buffer.size() - stream_.avail_out;
  }

  z_stream stream_{};
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(std::unique_ptr<ByteSource> source, std::string head)
      : Decoder(std::move(source), std::move(head)) {
    if (!context_) throw std::bad_alloc();
    // For `zstd --long=31`. Only the part of the window that the data fills takes memory.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  std::size_t step(std::span<char> buffer) override {
    ZSTD_inBuffer in{pending_.data(), pending_.size(), 0};
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    const std::size_t code = ZSTD_decompressStream(context_.get(), &out, &in);
    pending_.remove_prefix(in.pos);
    in_frame_ = code != 0;
    if (ZSTD_isError(code) != 0) {
      fault_ = std::string("the zstd data cannot be read: ") + ZSTD_getErrorName(code);
    }
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx};
};

}  // namespace

bool is_compressed(std::string_view first_bytes) {
  return is_gzip(first_bytes) || is_zstd(first_bytes);
}

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source) {
  const std::string head = read_up_to(*source, compression_magic_size);
  if (is_gzip(head)) return std::make_unique<GzipDecoder>(std::move(source), head);
  if (is_zstd(head)) return std::make_unique<ZstdDecoder>(std::move(source), head);
  return std::make_unique<Replay>(std::move(source), head);
}

std::string gzip(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace evtool
