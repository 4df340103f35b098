// The commands on images, in terms of regions.

#include "virtual_device/image.hpp"
#include "virtual_device/transfers.hpp"

namespace virtual_device {
namespace {

Part PartOf(const std::shared_ptr<Image>& image, const size_t* corner, const size_t* count) {
  return {image, image->RegionOf(corner, count)};
}

Part Packed(const ValidBuffer& buffer, size_t offset, const Part& pixels) {
  return {buffer, Region::Box({offset, 0, 0}, pixels.region.size)};
}

void ReadImage(const Valid<Queue>& queue, const Valid<Image>& image, cl_bool blocking,
               const size_t* corner, const size_t* count, size_t row_pitch, size_t slice_pitch,
               void* to, EventArguments events) {
  const Part part = PartOf(image, corner, count);
  EnqueueRead({*queue, CL_COMMAND_READ_IMAGE, events, blocking}, part, to,
              image->OnHost(part.region, row_pitch, slice_pitch));
}

void WriteImage(const Valid<Queue>& queue, const Valid<Image>& image, cl_bool blocking,
                const size_t* corner, const size_t* count, size_t row_pitch, size_t slice_pitch,
                const void* from, EventArguments events) {
  const Part part = PartOf(image, corner, count);
  EnqueueWrite({*queue, CL_COMMAND_WRITE_IMAGE, events, blocking}, from,
               image->OnHost(part.region, row_pitch, slice_pitch), part);
}

void FillImage(const Valid<Queue>& queue, const Valid<Image>& image, const void* colour,
               const size_t* corner, const size_t* count, EventArguments events) {
  Require(colour != nullptr, CL_INVALID_VALUE);
  EnqueueFill({*queue, CL_COMMAND_FILL_IMAGE, events}, image->PixelOf(colour),
              PartOf(image, corner, count));
}

void CopyImage(const Valid<Queue>& queue, const Valid<Image>& from, const Valid<Image>& to,
               const size_t* source, const size_t* target, const size_t* count,
               EventArguments events) {
  Require(from->format.image_channel_order == to->format.image_channel_order &&
              from->format.image_channel_data_type == to->format.image_channel_data_type,
          CL_IMAGE_FORMAT_MISMATCH);
  EnqueueCopy({*queue, CL_COMMAND_COPY_IMAGE, events}, PartOf(from, source, count),
              PartOf(to, target, count));
}

void CopyImageToBuffer(const Valid<Queue>& queue, const Valid<Image>& image,
                       const ValidBuffer& buffer, const size_t* corner, const size_t* count,
                       size_t offset, EventArguments events) {
  const Part part = PartOf(image, corner, count);
  EnqueueCopy({*queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, events}, part,
              Packed(buffer, offset, part));
}

void CopyBufferToImage(const Valid<Queue>& queue, const ValidBuffer& buffer,
                       const Valid<Image>& image, size_t offset, const size_t* corner,
                       const size_t* count, EventArguments events) {
  const Part part = PartOf(image, corner, count);
  EnqueueCopy({*queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, events}, Packed(buffer, offset, part),
              part);
}

void* MapImage(const Valid<Queue>& queue, const Valid<Image>& image, cl_bool blocking,
               cl_map_flags flags, const size_t* corner, const size_t* count, size_t* row_pitch,
               size_t* slice_pitch, EventArguments events) {
  const auto [rows, slices] = image->Pitches();
  Require(row_pitch != nullptr && (slice_pitch != nullptr || slices == 0), CL_INVALID_VALUE);
  *row_pitch = rows;
  if (slice_pitch != nullptr) *slice_pitch = slices;
  return EnqueueMap({*queue, CL_COMMAND_MAP_IMAGE, events, blocking}, PartOf(image, corner, count),
                    flags);
}

}  // namespace

void InstallImageCommands(cl_icd_dispatch& table) {
  table.clEnqueueReadImage = Entry<ReadImage>();
  table.clEnqueueWriteImage = Entry<WriteImage>();
  table.clEnqueueFillImage = Entry<FillImage>();
  table.clEnqueueCopyImage = Entry<CopyImage>();
  table.clEnqueueCopyImageToBuffer = Entry<CopyImageToBuffer>();
  table.clEnqueueCopyBufferToImage = Entry<CopyBufferToImage>();
  table.clEnqueueMapImage = Entry<MapImage>();
}

}  // namespace virtual_device
