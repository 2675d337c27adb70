#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/attribute.h"
#include "graph/errors.h"
#include "graph/shape.h"

namespace opsmith {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(ParseShape, TakesShapesAsPeopleTypeThem) {
  for (const char* text : {"677x1474", "677,1474", "(677, 1474)", "[677 1474]", " 677 X 1474 ", "677×1474"}) {
    EXPECT_EQ(parse_shape(text), (Shape{677, 1474})) << text;
  }
  EXPECT_EQ(parse_shape("(5,)"), Shape{5});
  EXPECT_EQ(parse_shape("0x3"), (Shape{0, 3}));
  EXPECT_EQ(parse_shape("[]"), Shape{});
}

TEST(ParseShape, RefusesTheRest) {
  for (const char* text : {"", "3x", "x3", "3,,4", "3.5", "(3", "-1x2", "99999999999x99999999999"}) {
    EXPECT_THROW(parse_shape(text), InvalidInput) << text;
  }
}

TEST(ParseDType, TakesShortNamesAndSuggests) {
  EXPECT_EQ(parse_dtype("FP16"), DType::float16);
  EXPECT_EQ(parse_dtype("double"), DType::float64);
  EXPECT_THAT([] { parse_dtype("flaot32"); },
              ThrowsMessage<InvalidInput>(HasSubstr("did you mean float32?")));
}

TEST(ParseAttribute, TellsNumbersListsAndTextApart) {
  EXPECT_EQ(parse_attribute("-1"), Attribute(int64_t{-1}));
  EXPECT_EQ(parse_attribute("1e-5"), Attribute(1e-5));
  EXPECT_EQ(parse_attribute("True"), Attribute(int64_t{1}));
  EXPECT_EQ(parse_attribute("[0, 2, 1]"), Attribute(Ints{0, 2, 1}));
  EXPECT_EQ(parse_attribute("3x3"), Attribute(Ints{3, 3}));
  EXPECT_EQ(parse_attribute("max"), Attribute("max"));
  EXPECT_EQ(convert(parse_attribute("ij,jk->ik"), AttributeKind::text), Attribute("ij,jk->ik"));
  EXPECT_EQ(convert(parse_attribute("float16"), AttributeKind::integer), as_attribute(DType::float16));
  EXPECT_THROW(convert(parse_attribute("1.5"), AttributeKind::integer), InvalidInput);
}

}  // namespace
}  // namespace opsmith
