#include "virtual_device/sampler.hpp"

#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

cl_sampler CreateSampler(const Valid<Context>& context, cl_bool normalized,
                         cl_addressing_mode addressing, cl_filter_mode filter) {
  const auto sampler = std::make_shared<Sampler>();
  sampler->context = context;
  cl_int status = CL_SUCCESS;
  sampler->real = clutil::Handle<cl_sampler>::Adopt(clCreateSampler(
      Machine::Get().ImageDevice().context(), normalized, addressing, filter, &status));
  Require(status == CL_SUCCESS, status);
  return sampler->Publish();
}

void GetSamplerInfo(const Valid<Sampler>& sampler, cl_sampler_info name, Reply reply) {
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return reply(sampler->references());
    case CL_SAMPLER_CONTEXT:
      return reply(sampler->context->handle());
    default:
      return reply.From(clGetSamplerInfo, sampler->real.get(), name);
  }
}

}  // namespace

void InstallSamplers(cl_icd_dispatch& table) {
  table.clCreateSampler = Entry<CreateSampler>();
  table.clGetSamplerInfo = Entry<GetSamplerInfo>();
  table.clRetainSampler = Entry<RetainObject<Sampler>>();
  table.clReleaseSampler = Entry<ReleaseObject<Sampler>>();
}

}  // namespace virtual_device
