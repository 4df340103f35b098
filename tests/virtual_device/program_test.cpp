#include "virtual_device/plain_test.hpp"

namespace clutil::test {
namespace {

class VirtualProgramTest : public PlainTest {
 protected:
  static std::string BinaryOf(const Handle<cl_program>& program) {
    std::string bytes(Query<size_t>(clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES),
                      '\0');
    char* target = bytes.data();
    Check(clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof target, &target, nullptr),
          "ask");
    return bytes;
  }
  Handle<cl_program> FromBinary(const std::string& bytes) const {
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    return Create("load", clCreateProgramWithBinary, context.get(), 1, &device, &size, &first,
                  nullptr);
  }
  /// What its kernel `set` writes.
  Ints Result(const Handle<cl_program>& program) const {
    const Handle<cl_mem> y = BufferOf(Ints(kLength));
    Launch(Create("make a kernel", clCreateKernel, program.get(), "set"), kLength, y.get());
    return Values(y);
  }
  std::string Log(const Handle<cl_program>& program) const {
    return QueryText(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG);
  }
  static cl_int Compile(const Handle<cl_program>& program, const char* options, cl_program header) {
    const char* name = "lib/pair.h";
    return clCompileProgram(program.get(), 0, nullptr, options, 1, &header, &name, nullptr,
                            nullptr);
  }
};

TEST_F(VirtualProgramTest, AFailedBuildLeavesALogWithTheUsersLine) {
  const Handle<cl_program> program = ProgramOf("kernel void set() {\n  oops;\n}");
  EXPECT_EQ(Build(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(Log(program), HasSubstr(":2:3"));
  EXPECT_EQ(StatusOf(clCreateKernel, program.get(), "set"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(Build(program, "-no-such-option"), CL_INVALID_BUILD_OPTIONS);
}

TEST_F(VirtualProgramTest, AProgramShowsOnlyItsOwnKernels) {
  const Handle<cl_kernel> add = KernelNamed("add");
  const auto program =
      Handle<cl_program>::Share(Query<cl_program>(clGetKernelInfo, add.get(), CL_KERNEL_PROGRAM));
  EXPECT_EQ(QueryText(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES),
            "add;smooth;scatter;apply;sum_groups;locate;on_gpu;brighten");
  EXPECT_EQ(QueryText(clGetKernelArgInfo, add.get(), 1, CL_KERNEL_ARG_NAME), "amount");
  EXPECT_EQ(Log(program), "");
  EXPECT_EQ(StatusOf(clCreateKernel, program.get(), "clutil_slice_add"), CL_INVALID_KERNEL_NAME);
  EXPECT_EQ(Build(program), CL_INVALID_OPERATION);
}

TEST_F(VirtualProgramTest, ABinaryKeepsItsOptionsAndHeadersAsTheyWere) {
  const Folder folder;
  folder.Write("mes fichiers é/base.h", "\xEF\xBB\xBF#define BASE 40\r\n");
  const Handle<cl_program> first = ProgramOf(
      "#include \"base.h\"\nkernel void set(global int* y) { y[get_global_id(0)] = BASE + MORE; }");
  ASSERT_EQ(Build(first, "-DMORE=2 -I\"" + (folder.path() / "mes fichiers é").string() + '"'),
            CL_SUCCESS);
  folder.Write("mes fichiers é/base.h", "#define BASE 0\n");
  const Handle<cl_program> second = FromBinary(BinaryOf(first));
  ASSERT_EQ(Build(second), CL_SUCCESS);
  EXPECT_THAT(Result(second), Each(42));
}

TEST_F(VirtualProgramTest, TheFirstVersionOfABinaryOpensAndNoPartOfItDoes) {
  const std::string bytes = Contents(CLUTIL_FORMATS "/program_v1.txt");
  const Handle<cl_program> program = FromBinary(bytes);
  ASSERT_EQ(Build(program), CL_SUCCESS) << Log(program);
  EXPECT_THAT(Result(program), Each(42));
  for (size_t length = 1; length < bytes.size(); ++length)
    EXPECT_THAT([&] { FromBinary(bytes.substr(0, length)); }, Refuses("CL_INVALID_BINARY"))
        << length;
  std::string escaping = bytes;
  escaping.replace(escaping.rfind("/project/"), 9, "/../../a/");
  EXPECT_THAT([&] { FromBinary(escaping); }, Refuses("CL_INVALID_BINARY"));
}

TEST_F(VirtualProgramTest, LinkedProgramsShareHeadersAndKeepTheirMacrosApart) {
  const Handle<cl_program> header = ProgramOf(
      "#ifndef PAIR_H\n#define PAIR_H\ntypedef struct { int a, b; } pair;\nint total(pair "
      "p);\n#endif");
  const Handle<cl_program> library = ProgramOf(
      "#include \"lib/pair.h\"\n#define OWN 1\nint total(pair p) { return p.a + p.b + N * OWN; }");
  const Handle<cl_program> user = ProgramOf(
      "#include \"lib/pair.h\"\nkernel void set(global int* y) {\n"
      "  int OWN = 2; pair p = {N, OWN}; y[get_global_id(0)] = total(p);\n}");
  ASSERT_EQ(Compile(library, "-DN=30", header.get()), CL_SUCCESS) << Log(library);
  EXPECT_EQ(Compile(user, "", header.get()), CL_COMPILE_PROGRAM_FAILURE);
  ASSERT_EQ(Compile(user, "-D N=10", header.get()), CL_SUCCESS) << Log(user);
  const auto link = [&](std::vector<cl_program> inputs) {
    return Create("link", clLinkProgram, context.get(), 0, nullptr, "",
                  static_cast<cl_uint>(inputs.size()), inputs.data(), nullptr, nullptr);
  };
  EXPECT_THAT(Result(link({library.get(), user.get()})), Each(42));
  EXPECT_THAT([&] { link({library.get(), library.get()}); }, Refuses("CL_LINK_PROGRAM_FAILURE"));
}

TEST_F(VirtualProgramTest, ProgramsThatWouldMeanSomethingElseTogetherAreNotLinked) {
  const Folder folder;
  folder.Write("a/value.h", "#pragma once\nenum { kValue = K };");
  folder.Write("b/value.h", "#pragma once\nenum { kValue = K + 1 };");
  const auto unit = [&](const std::string& name, const std::string& options, const char* headers) {
    Handle<cl_program> program =
        ProgramOf("#include \"value.h\"\nint " + name + "(void) { return kValue; }");
    Check(Compile(program, (options + " -I" + (folder.path() / headers).string()).c_str(),
                  ProgramOf(" ").get()),
          "compile");
    return program;
  };
  const auto log_of_link = [&](const Handle<cl_program>& other) {
    const Handle<cl_program> first = unit("f", "-DK=1", "a");
    const cl_program both[] = {first.get(), other.get()};
    return Log(Handle<cl_program>::Adopt(clLinkProgram(context.get(), 0, nullptr, "-create-library",
                                                       2, both, nullptr, nullptr, nullptr)));
  };
  EXPECT_EQ(log_of_link(unit("g", "-DK=1", "a")), "");
  EXPECT_THAT(log_of_link(unit("g", "-DK=2", "a")), HasSubstr("macro K"));
  EXPECT_THAT(log_of_link(unit("g", "-DK=1", "b")), HasSubstr("different files named value.h"));
}

}  // namespace
}  // namespace clutil::test
