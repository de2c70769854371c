// Parses every chunk of a trace with libprotobuf and prints the number of records: the least that
// any analysis must do, and so the yardstick for `clwitness check`.

#include <clwitness/v1/trace.pb.h>
#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  namespace protobuf = google::protobuf;
  using protobuf::internal::WireFormatLite;
  const int descriptor = argc == 2 ? open(argv[1], O_RDONLY) : -1;
  if (descriptor < 0) {
    std::fputs("usage: parse_only FILE.clwt\n", stderr);
    return 2;
  }

  // One block that holds any chunk, so that parsing allocates nothing.
  std::vector<char> block(16 << 20);
  protobuf::Arena arena(block.data(), block.size());
  protobuf::io::FileInputStream file(descriptor, 1 << 18);
  std::size_t records = 0;
  while (true) {
    protobuf::io::CodedInputStream input(&file);
    const std::uint32_t tag = input.ReadTag();
    if (tag == 0) break;
    if (WireFormatLite::GetTagFieldNumber(tag) != clwitness::v1::Trace::kChunksFieldNumber) {
      if (!WireFormatLite::SkipField(&input, tag)) return 1;
      continue;
    }
    auto* chunk = protobuf::Arena::CreateMessage<clwitness::v1::Chunk>(&arena);
    if (!WireFormatLite::ReadMessage(&input, chunk)) return 1;
    records += chunk->records_size();
    arena.Reset();
  }
  std::printf("%zu\n", records);
}
