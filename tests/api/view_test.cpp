#include <random>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

struct Particle {
  char tag;
  int id;
  int position[3];
  double mass;
};

using ViewTest = LoopTest;

TEST_F(ViewTest, OneFieldIsReadAndAnotherWrittenWithTheRestUntouched) {
  std::vector<Particle> particles(9000, {'x', 0, {1, 2, 3}, 0.5});
  const Ints ids = Iota(particles.size());
  ParallelFor(Chopped(ids.size()), Plain("copy"), In(ids), Out(Field(particles, &Particle::id)));
  ParallelFor(Chopped(ids.size()), Plain("copy"),
              In(Field(std::as_const(particles), &Particle::id)),
              Out(Field(particles, &Particle::position)));
  for (size_t i = 0; i < particles.size(); ++i) {
    const Particle& particle = particles[i];
    ASSERT_TRUE(particle.tag == 'x' && particle.id == ids[i] && particle.mass == 0.5);
    for (size_t k = 0; k < 3; ++k) {
      ASSERT_EQ(particle.position[k], 3 * i + k < ids.size() ? 3 * i + k : k + 1);
    }
  }
}

TEST_F(ViewTest, AnySubMatrixMovesOnlyItsOwnBytes) {
  const Kernel add = Plain("add");
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const size_t row_length = 1 + random() % (trial % 2 == 0 ? 9 : 900);
    const size_t first_column = random() % row_length;
    const Range columns{first_column, first_column + 1 + random() % (row_length - first_column)};
    const Range rows{random() % 5, 5 + random() % 60};
    HostVector<int> matrix(runtime, row_length * 70, 1);
    Ints expected(matrix.size(), 1);
    for (size_t row = rows.begin; row < rows.end; ++row) {
      std::fill_n(&expected[row * row_length + columns.begin], columns.size(), 3);
    }
    const auto view = SubMatrix(matrix, row_length, columns, rows);
    const Report report =
        ParallelFor(Chopped(view.size(), 1 + view.size() / 7), add, 2, InOut(view));
    ASSERT_EQ(Ints(matrix.begin(), matrix.end()), expected) << "trial " << trial;
    if (columns.size() < row_length) {
      EXPECT_EQ(Total(report, &DeviceReport::bytes_up), 4 * view.size());
      EXPECT_EQ(Total(report, &DeviceReport::bytes_down), 4 * view.size());
    }
  }
}

TEST_F(ViewTest, ColumnsTakeHalosAndOverlapOnlyWhereTheyShareBytes) {
  const Kernel neighbours = Plain("neighbours");
  Ints matrix(30000, 1);
  ParallelFor(Chopped(10000), neighbours, In(Column(matrix, 3, 2)).Halo(2),
              Out(Column(matrix, 3, 0)), 10000);
  EXPECT_EQ(std::ranges::count(matrix, 2), 9997);
  EXPECT_THAT(
      [&] {
        ParallelFor(100, Plain("copy"), In(SubMatrix(matrix, 3, {1, 3})),
                    Out(Column(matrix, 3, 2)));
      },
      Refuses("overlaps"));
}

TEST_F(ViewTest, APartOutsideTheMatrixIsRefused) {
  Ints matrix(10);
  EXPECT_THAT([&] { Column(matrix, 3, 3); }, Refuses("columns [3, 4)", "3 of a row"));
  EXPECT_THAT([&] { SubMatrix(matrix, 3, {0, 2}, {0, 4}); }, Refuses("rows [0, 4)", "the 3"));
  EXPECT_EQ(Column(matrix, 3, 0).size(), 4);
}

using ScatteredTest = LoopTest;

TEST_F(ScatteredTest, ATransposeIsSplitAndLeavesOtherElementsAlone) {
  constexpr int kWidth = 1100;
  constexpr int kHeight = 1001;
  const Ints x = Iota(size_t{kWidth} * kHeight);
  Ints y(x.size() + 5, -1);
  Ints expected = y;
  for (size_t i = 0; i < x.size(); ++i) expected[i % kWidth * kHeight + i / kWidth] = x[i];
  const Report report = ParallelFor(Shared(Loop(kWidth, kHeight)), Plain("transpose"), In(x),
                                    InOut(y).Scattered(), kWidth, kHeight);
  EXPECT_TRUE(y == expected);
  for (const DeviceReport& device : report.devices) EXPECT_GT(device.items, 0);
  EXPECT_THAT([&] { ParallelFor(1, Plain("copy"), In(x).Scattered(), Out(y)); }, Refuses("Whole"));
}

TEST_F(ScatteredTest, WorksOnAViewAndInABody) {
  const Kernel reverse = Plain("reverse");
  Ints pairs(20000);
  const Access odd = InOut(Column(pairs, 2, 1)).Scattered();
  ParallelFor(Chopped(10000), reverse, odd, 9999);
  ParallelFor(runtime, Chopped(10000), [&](Chunk& chunk) { chunk.Launch(reverse, odd, 9999); });
  for (size_t i = 0; i < pairs.size(); ++i) ASSERT_EQ(pairs[i], i % 2 * 2 * (9999 - i / 2));
}

}  // namespace
}  // namespace clutil::test
