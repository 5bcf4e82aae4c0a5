// Checked reading and writing of single fields. Every read of a payload goes through WireReader.
#pragma once

#include <concepts>
#include <cstring>
#include <string>

#include "evtool/fields.hpp"

namespace evtool {

template <std::unsigned_integral Int>
constexpr Int to_big_endian(Int value) {
  if constexpr (sizeof(Int) == 1 || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) {
    return value;
  } else if constexpr (sizeof(Int) == 2) {
    return __builtin_bswap16(value);
  } else if constexpr (sizeof(Int) == 4) {
    return __builtin_bswap32(value);
  } else {
    return __builtin_bswap64(value);
  }
}

template <std::unsigned_integral Int>
Int load_be(const char* at) {
  Int value;
  std::memcpy(&value, at, sizeof value);
  return to_big_endian(value);
}

template <std::unsigned_integral Int>
void store_be(char* at, Int value) {
  value = to_big_endian(value);
  std::memcpy(at, &value, sizeof value);
}

// A read past the end yields zero and clears ok(), so callers check once, after the last field.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  void fail() {
    ok_ = false;
    rest_ = {};
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) {
      fail();
      return {};
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T get() {
    T value{};
    read(value);
    return value;
  }

  template <std::unsigned_integral Int>
  void read(Int& value) {
    const auto bytes = take(sizeof(Int));
    value = bytes.empty() ? Int{} : load_be<Int>(bytes.data());
  }

  template <class Int, Role R, Width W>
  void read(Number<Int, R, W>& number) {
    if constexpr (W == Width::fixed) {
      read(number.value);
    } else {
      const u64 wide = varint();
      number.value = static_cast<Int>(wide);
      if (number.value != wide) fail();
    }
  }

  template <Ending E>
  void read(String<E>& text) {
    text = take(E == Ending::until_nul ? rest_.find('\0') : rest_.size());
    if constexpr (E == Ending::until_nul) take(1);
  }

  template <class T, Count C>
  void read(List<T, C>& list) {
    if constexpr (C == Count::rest) {
      while (!rest_.empty()) list.push_back(get<T>());
    } else {
      for (u64 n = C == Count::one_byte ? get<u8>() : varint(); n > 0 && ok_; --n) {
        list.push_back(get<T>());
      }
    }
  }

  template <class T>
  void read(std::optional<T>& tail) {
    WireReader attempt = *this;
    const T value = attempt.get<T>();
    if (!attempt.ok()) return;
    tail = value;
    *this = attempt;
  }

 private:
  u64 varint() {
    u64 value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = get<u8>();
      value |= u64{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }

  std::string_view rest_;
  bool ok_ = true;
};

class WireWriter {
 public:
  explicit WireWriter(std::string& out) : out_(out) {}

  template <std::unsigned_integral Int>
  void write(Int value) {
    value = to_big_endian(value);
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  template <class Int, Role R, Width W>
  void write(Number<Int, R, W> number) {
    if constexpr (W == Width::fixed) {
      write(number.value);
    } else {
      u64 rest = number.value;
      for (; rest >= 0x80; rest >>= 7) write(static_cast<u8>(rest | 0x80));
      write(static_cast<u8>(rest));
    }
  }

  template <Ending E>
  void write(String<E> text) {
    out_ += text;
    if constexpr (E == Ending::until_nul) out_ += '\0';
  }

  template <class T, Count C>
  void write(const List<T, C>& list) {
    if constexpr (C == Count::one_byte) write(static_cast<u8>(list.size()));
    if constexpr (C == Count::varint) write(Varint(list.size()));
    for (const T& item : list) write(item);
  }

  template <class T>
  void write(const std::optional<T>& tail) {
    if (tail) write(*tail);
  }

 private:
  std::string& out_;
};

}  // namespace evtool
