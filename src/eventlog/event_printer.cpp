#include "eventlog/event_printer.hpp"

#include "base/escape.hpp"
#include "eventlog/code_names.hpp"

namespace evtool {
namespace {

// Writes ` key=value` or `,"key":value` for each field.
template <bool Json>
class FieldPrinter {
 public:
  explicit FieldPrinter(Buffer& out) : out_(out) {}

  template <std::size_t N, class T>
  void operator()(const char (&name)[N], const T& field) {
    if constexpr (!Json && requires { field.has_value(); }) {
      if (!field) return;
    }
    out_.put(Json ? ",\"" : " ");
    out_.put({name, N - 1});
    out_.put(Json ? "\":" : "=");
    value(field);
  }

 private:
  void quote() {
    if constexpr (Json) out_.put('"');
  }

  void value(std::unsigned_integral auto number) { out_.put_decimal(number); }

  template <class Int, Role R, Width W>
  void value(Number<Int, R, W> number) {
    if constexpr (R == Role::address) {
      quote();
      out_.put_address(number);
      quote();
    } else if constexpr (!code_names(R).empty()) {
      const std::string_view name = code_name(R, number);
      quote();
      out_.put(name.empty() ? "unknown_" : name);
      if (name.empty()) out_.put_decimal(number);
      quote();
    } else {
      out_.put_decimal(number);
    }
  }

  void value(std::string_view text) { Json ? put_json_string(out_, text) : put_quoted(out_, text); }

  void value(const Bytes& bytes) {
    quote();
    out_.put_hex(bytes);
    quote();
  }

  template <class T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : out_.put("null");
  }

  template <class T>
  void value(const std::vector<T>& items) {
    out_.put('[');
    for (const T& item : items) {
      if (&item != items.data()) out_.put(',');
      value(item);
    }
    out_.put(']');
  }

  Buffer& out_;
};

struct Unknown {
  u16 id;
  Bytes payload;
  static constexpr EventInfo info{0xffff, "unknown"};
  static void fields(auto& e, auto&& f) {
    f("id", e.id);
    f("payload", e.payload);
  }
};

std::optional<std::string_view> if_any(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

// A sample is shown with the names that its ids stand for.
template <bool Json>
void print_names(FieldPrinter<Json>& f, const Sample& sample, const PrintContext& context) {
  const FrameInfo info = context.frames.frame(sample.frame);
  f("address", sample.frame != 0 ? std::optional<Address>(info.address) : std::nullopt);
  f("function", if_any(info.function));
  f("module", if_any(info.module));
  f("file", if_any(info.file));
  f("line", info.line != 0 ? std::optional(info.line) : std::nullopt);
  f("binary", if_any(info.binary != nullptr ? std::string_view(info.binary->path) : ""));
  if (!context.with_stacks) return;
  std::vector<std::string_view> callers;
  for (const u32 frame : context.frames.frames_of(sample.stack))
    callers.push_back(if_any(context.frames.frame(frame).function).value_or("<unknown>"));
  f("callers", callers);
}

template <bool Json, class E>
void print_fields(Buffer& out, const E& event, const PrintContext& context) {
  FieldPrinter<Json> printer(out);
  E::fields(event, printer);
  if constexpr (std::is_same_v<E, Sample>) print_names(printer, event, context);
}

std::optional<u32> pid_of(const RawEvent& raw, const PrintContext& context) {
  if (context.pids.size() < 2) return std::nullopt;
  const auto found = context.pids.find(raw.process);
  return found != context.pids.end() ? std::optional(found->second) : std::nullopt;
}

// Up to the type's name.
void start_text(Buffer& out, const RawEvent& raw, const PrintContext& context) {
  out.put_seconds(raw.time_ns);
  if (const auto pid = pid_of(raw, context)) {
    out.put(" pid ");
    out.put_decimal(*pid);
  }
  if (raw.cap == no_cap) return out.put("       ");
  out.put(" cap ");
  out.put_decimal(raw.cap);
  out.put(' ');
}

void start_json(Buffer& out, const RawEvent& raw) {
  out.put("{\"time_ns\":");
  out.put_decimal(raw.time_ns);
  out.put(",\"cap\":");
  raw.cap == no_cap ? out.put("null") : out.put_decimal(raw.cap);
  out.put(",\"type\":\"");
}

void end_json(Buffer& out, const RawEvent& raw, const PrintContext& context) {
  if (const auto pid = pid_of(raw, context)) FieldPrinter<true>{out}("process_pid", *pid);
  out.put("}\n");
}

// The columns are fixed: `text` has a column of its own, and all other fields share one.
void print_cells(Buffer& out, const RawEvent& raw, const PrintContext& context,
                 std::string_view type, std::string_view text, std::string_view fields) {
  const bool csv = context.format == EventFormat::csv;
  const std::string_view joint = csv ? "," : " | ";
  if (!csv) out.put("| ");
  out.put_decimal(raw.time_ns);
  out.put(joint);
  if (raw.cap != no_cap) out.put_decimal(raw.cap);
  for (const std::string_view cell : {type, text, fields.substr(fields.empty() ? 0 : 1)}) {
    out.put(joint);
    csv ? put_csv_text(out, cell) : out.put(markdown_text(cell));
  }
  out.put(joint);
  if (const auto pid = pid_of(raw, context)) out.put_decimal(*pid);
  out.put(csv ? "\n" : " |\n");
}

template <class E>
void print_typed(Buffer& out, const RawEvent& raw, const E& event, const PrintContext& context) {
  if (context.format == EventFormat::text) {
    start_text(out, raw, context);
    out.put(E::info.name);
    print_fields<false>(out, event, context);
    out.put('\n');
  } else if (context.format == EventFormat::json) {
    start_json(out, raw);
    out.put(E::info.name);
    out.put('"');
    print_fields<true>(out, event, context);
    end_json(out, raw, context);
  } else {
    Buffer fields;
    std::string_view text;
    if constexpr (!std::is_base_of_v<TextField, E>) print_fields<false>(fields, event, context);
    if constexpr (requires { event.text; }) text = event.text;
    print_cells(out, raw, context, E::info.name, text, fields.view());
  }
}

}  // namespace

std::string_view event_table_head(EventFormat format) {
  if (format == EventFormat::csv) return "time_ns,cap,type,text,fields,process_pid\n";
  if (format == EventFormat::markdown)
    return "| time (ns) | cap | type | text | fields | pid |\n|--:|--:|---|---|---|--:|\n";
  return "";
}

bool print_event(Buffer& out, const RawEvent& event, const PrintContext& context) {
  using Print = bool (*)(Buffer&, const RawEvent&, const PrintContext&);
  static constexpr auto printers =
      table_by_kind(Print{}, []<class E>(std::type_identity<E>) -> Print {
        return [](Buffer& buffer, const RawEvent& raw, const PrintContext& with) {
          const auto typed = decode<E>(raw.payload);
          if (typed) print_typed(buffer, raw, *typed, with);
          return typed.has_value();
        };
      });
  if (event.kind != unknown_kind && printers[event.kind](out, event, context)) return true;
  print_typed(out, event, Unknown{event.id, event.payload}, context);
  return event.kind == unknown_kind;
}

}  // namespace evtool
