#include <algorithm>
#include <cstring>
#include <random>

#include "virtual_device/plain_test.hpp"

namespace clutil::test {
namespace {

class VirtualBufferTest : public PlainTest {
 protected:
  int32_t* Map(const Handle<cl_mem>& buffer, cl_map_flags flags, Range part) const {
    cl_int status = CL_SUCCESS;
    void* const mapped =
        clEnqueueMapBuffer(queue.get(), buffer.get(), CL_TRUE, flags, 4 * part.begin,
                           4 * part.size(), 0, nullptr, nullptr, &status);
    Check(status, "map");
    return static_cast<int32_t*>(mapped);
  }
  cl_int Unmap(const Handle<cl_mem>& buffer, void* mapped) const {
    return clEnqueueUnmapMemObject(queue.get(), buffer.get(), mapped, 0, nullptr, nullptr);
  }
  static Handle<cl_mem> PartOf(const Handle<cl_mem>& buffer, Range part) {
    const cl_buffer_region region{4 * part.begin, 4 * part.size()};
    return Create("make a sub-buffer", clCreateSubBuffer, buffer.get(), 0,
                  CL_BUFFER_CREATE_TYPE_REGION, &region);
  }
  cl_int Copy(const Handle<cl_mem>& from, size_t source, const Handle<cl_mem>& to, size_t target,
              size_t bytes) const {
    return clEnqueueCopyBuffer(queue.get(), from.get(), to.get(), source, target, bytes, 0, nullptr,
                               nullptr);
  }
};

TEST_F(VirtualBufferTest, TheProgramsOwnMemoryIsCurrentWhileItIsMapped) {
  Ints own = Iota(kLength);
  const auto buffer =
      Create("wrap", clCreateBuffer, context.get(), CL_MEM_USE_HOST_PTR, 4 * kLength, own.data());
  Add(buffer, 1);
  ASSERT_EQ(Map(buffer, CL_MAP_READ | CL_MAP_WRITE, {0, kLength}), own.data());
  EXPECT_EQ(own, Iota(kLength, 1));
  for (int32_t& value : own) value += 10;
  EXPECT_EQ(Unmap(buffer, own.data()), CL_SUCCESS);
  EXPECT_EQ(Unmap(buffer, own.data()), CL_INVALID_VALUE);
  Add(buffer, 100);
  EXPECT_EQ(Values(buffer), Iota(kLength, 111));
}

// Its buffers are large enough to be copied and filled on the devices.
TEST_F(VirtualBufferTest, RandomCommandsAgreeWithTheSameOnTheHost) {
  constexpr size_t kUnit = 8192;
  constexpr size_t kUnits = 24;
  std::array<Ints, 2> model{Iota(kUnit * kUnits), Iota(kUnit * kUnits, 5)};
  const std::array buffers{BufferOf(model[0]), BufferOf(model[1], CL_MEM_ALLOC_HOST_PTR)};
  std::mt19937 random(1);
  for (int32_t step = 0; step < 120; ++step) {
    const size_t which = random() % 2;
    const Handle<cl_mem>& buffer = buffers[which];
    const size_t first = random() % 8 * kUnit;
    const Range part{first, first + (1 + random() % 16) * kUnit};
    const std::span values = std::span(model[which]).subspan(part.begin, part.size());
    switch (random() % 7) {
      case 0:
        Check(clEnqueueFillBuffer(queue.get(), buffer.get(), &step, 4, 4 * first,
                                  values.size_bytes(), 0, nullptr, nullptr),
              "fill");
        std::ranges::fill(values, step);
        break;
      case 1: {
        const size_t odd = random() % 5;
        Check(Copy(buffers[1 - which], odd, buffer, 4 * first, values.size_bytes()), "copy");
        std::memcpy(values.data(), reinterpret_cast<char*>(model[1 - which].data()) + odd,
                    values.size_bytes());
        break;
      }
      case 2: {
        int32_t* const mapped = Map(buffer, CL_MAP_WRITE, part);
        mapped[7] = values[7] = step;
        Check(Unmap(buffer, mapped), "unmap");
        break;
      }
      case 3:
        Add(PartOf(buffer, part), 3);
        for (int32_t& value : values)
          value = static_cast<int32_t>(static_cast<uint32_t>(value) + 3);
        break;
      case 4:
        if (step % 3 == 0) {
          ASSERT_EQ(Values(buffer), model[which]) << step;
        }
        break;
      default:
        Add(buffer, 1);
        for (int32_t& value : model[which])
          value = static_cast<int32_t>(static_cast<uint32_t>(value) + 1);
    }
  }
  EXPECT_EQ(Values(buffers[0]), model[0]);
  EXPECT_EQ(Values(buffers[1]), model[1]);
}

TEST_F(VirtualBufferTest, TwoPartsOfOneBufferServeOneLaunch) {
  const Handle<cl_mem> whole = BufferOf(Iota(2 * kLength));
  Add(whole, 1);
  const Handle<cl_mem> front = PartOf(whole, {0, kLength});
  const Handle<cl_mem> back = PartOf(whole, {kLength, 2 * kLength});
  Launch(KernelNamed("apply"), kLength, std::array<int32_t, 2>{1, 9}, front.get(), back.get());
  Add(whole, 1);
  EXPECT_EQ(Values(front), Iota(kLength, 2));
  EXPECT_EQ(Values(back), Iota(kLength, 11));
}

TEST_F(VirtualBufferTest, ARectangleLeavesWhatIsBetweenItsRows) {
  const Handle<cl_mem> buffer = BufferOf(Iota(kLength));
  Add(buffer, 1);
  const Ints patch{-1, -2, -3, -4, -5, -6};
  const size_t zero[] = {0, 0, 0}, corner[] = {8, 1, 0}, beside[] = {16, 1, 0}, size[] = {8, 3, 1};
  Check(clEnqueueWriteBufferRect(queue.get(), buffer.get(), CL_FALSE, corner, zero, size, 256, 0, 0,
                                 0, patch.data(), 0, nullptr, nullptr),
        "write");
  const auto copy_to = [&](const size_t* target) {
    return clEnqueueCopyBufferRect(queue.get(), buffer.get(), buffer.get(), corner, target, size,
                                   256, 0, 256, 0, 0, nullptr, nullptr);
  };
  EXPECT_EQ(copy_to(beside), CL_SUCCESS);
  EXPECT_EQ(copy_to(corner), CL_MEM_COPY_OVERLAP);
  Ints expected = Iota(kLength, 1);
  for (size_t i = 0; i < 6; ++i)
    expected[(1 + i / 2) * 64 + 2 + i % 2] = expected[(1 + i / 2) * 64 + 4 + i % 2] = patch[i];
  EXPECT_EQ(Values(buffer), expected);
}

TEST_F(VirtualBufferTest, BadSizesAndFlagsAreRefused) {
  const Handle<cl_mem> buffer = BufferOf(Iota(kLength), CL_MEM_HOST_READ_ONLY);
  int32_t value = 0;
  const auto read = [&](size_t offset, size_t bytes) {
    return clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, offset, bytes, &value, 0,
                               nullptr, nullptr);
  };
  EXPECT_EQ(read(4 * kLength - 3, 4), CL_INVALID_VALUE);
  EXPECT_EQ(read(SIZE_MAX, 4), CL_INVALID_VALUE);
  EXPECT_EQ(read(4, SIZE_MAX), CL_INVALID_VALUE);
  EXPECT_EQ(read(4, 0), CL_INVALID_VALUE);
  const size_t zero[] = {0, 0, 0}, huge[] = {4, size_t{1} << 62, 4};
  EXPECT_EQ(clEnqueueReadBufferRect(queue.get(), buffer.get(), CL_TRUE, zero, zero, huge, 0, 0, 0,
                                    0, &value, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(
      clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, 4, &value, 0, nullptr, nullptr),
      CL_INVALID_OPERATION);
  EXPECT_EQ(Copy(buffer, 0, buffer, 4, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(StatusOf(clCreateBuffer, context.get(), 0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(StatusOf(clCreateBuffer, context.get(), CL_MEM_USE_HOST_PTR, 4, nullptr),
            CL_INVALID_HOST_PTR);
  const cl_buffer_region odd{4, 4};
  EXPECT_EQ(StatusOf(clCreateSubBuffer, buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &odd),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

TEST_F(VirtualBufferTest, ABufferEndsAfterItsLastCommand) {
  const auto gate = Create("make an event", clCreateUserEvent, context.get());
  std::atomic<bool> ended = false;
  Ints values(kLength);
  {
    const Handle<cl_mem> buffer = BufferOf(Iota(kLength));
    const auto note = [](cl_mem, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; };
    Check(clSetMemObjectDestructorCallback(buffer.get(), note, &ended), "set a callback");
    cl_event wait = gate.get();
    Check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_FALSE, 0, 4 * kLength, values.data(), 1,
                              &wait, nullptr),
          "read");
  }
  EXPECT_FALSE(ended);
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  clFinish(queue.get());
  EXPECT_TRUE(ended);
  EXPECT_EQ(values, Iota(kLength));
}

}  // namespace
}  // namespace clutil::test
