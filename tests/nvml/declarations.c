/* Holds jobmon's declarations of NVML to NVIDIA's header. It only has to compile. */
#include <nvml.h>
#include <stddef.h>

#include "gpu/device.h"
#include "gpu/nvml_api.h"

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #ours)
#define SAME_SIZE(ours, theirs) SAME(sizeof(struct ours), sizeof(theirs))
#define SAME_FIELD(ours, our_field, theirs, their_field)                   \
    SAME(offsetof(struct ours, our_field), offsetof(theirs, their_field)); \
    SAME(sizeof(__typeof__(((struct ours *)0)->our_field)),                \
         sizeof(__typeof__(((theirs *)0)->their_field)))

SAME(NV_SUCCESS, NVML_SUCCESS);
SAME(NV_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
SAME(NV_NO_PERMISSION, NVML_ERROR_NO_PERMISSION);
SAME(NV_NOT_FOUND, NVML_ERROR_NOT_FOUND);
SAME(NV_INSUFFICIENT_SIZE, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(NV_DRIVER_NOT_LOADED, NVML_ERROR_DRIVER_NOT_LOADED);
SAME(NV_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(NV_OPERATING_SYSTEM, NVML_ERROR_OPERATING_SYSTEM);
SAME(NV_LIB_RM_VERSION_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME(NV_UTILIZATION_SAMPLES, NVML_GPU_UTILIZATION_SAMPLES);
SAME(NV_VALUE_UNSIGNED_INT, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME(NV_MIG_ENABLED, NVML_DEVICE_MIG_ENABLE);
SAME(NV_EVENT_XID, nvmlEventTypeXidCriticalError);
SAME(NV_MEMORY_V2, nvmlMemory_v2);
SAME(NV_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION);
SAME(NV_GPM_BUSY, NVML_GPM_METRIC_GRAPHICS_UTIL);
SAME(NV_THROTTLE_POWER_CAP, nvmlClocksThrottleReasonSwPowerCap);
SAME(NV_THROTTLE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown);
SAME(NV_THROTTLE_SOFTWARE_HEAT, nvmlClocksThrottleReasonSwThermalSlowdown);
SAME(NV_THROTTLE_HARDWARE_HEAT, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(NV_THROTTLE_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME(GPU_NAME_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(GPU_NAME_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(sizeof(int), sizeof(nvmlValueType_t));

SAME_SIZE(nv_utilization, nvmlUtilization_t);
SAME_FIELD(nv_utilization, gpu, nvmlUtilization_t, gpu);
SAME_FIELD(nv_utilization, memory, nvmlUtilization_t, memory);

SAME_SIZE(nv_sample, nvmlSample_t);
SAME_FIELD(nv_sample, at_us, nvmlSample_t, timeStamp);
SAME_FIELD(nv_sample, percent, nvmlSample_t, sampleValue.uiVal);

SAME_SIZE(nv_memory, nvmlMemory_t);
SAME_FIELD(nv_memory, total, nvmlMemory_t, total);
SAME_FIELD(nv_memory, used, nvmlMemory_t, used);

SAME_SIZE(nv_memory_v2, nvmlMemory_v2_t);
SAME_FIELD(nv_memory_v2, version, nvmlMemory_v2_t, version);
SAME_FIELD(nv_memory_v2, total, nvmlMemory_v2_t, total);
SAME_FIELD(nv_memory_v2, used, nvmlMemory_v2_t, used);

SAME_SIZE(nv_process, nvmlProcessInfo_v2_t);
SAME_FIELD(nv_process, pid, nvmlProcessInfo_v2_t, pid);
SAME_FIELD(nv_process, memory_bytes, nvmlProcessInfo_v2_t, usedGpuMemory);

SAME_SIZE(nv_process_sample, nvmlProcessUtilizationSample_t);
SAME_FIELD(nv_process_sample, pid, nvmlProcessUtilizationSample_t, pid);
SAME_FIELD(nv_process_sample, at_us, nvmlProcessUtilizationSample_t, timeStamp);
SAME_FIELD(nv_process_sample, sm, nvmlProcessUtilizationSample_t, smUtil);

SAME_SIZE(nv_event, nvmlEventData_t);
SAME_FIELD(nv_event, type, nvmlEventData_t, eventType);
SAME_FIELD(nv_event, data, nvmlEventData_t, eventData);
SAME_FIELD(nv_event, instance, nvmlEventData_t, gpuInstanceId);

SAME_SIZE(nv_gpm_metric, nvmlGpmMetric_t);
SAME_FIELD(nv_gpm_metric, id, nvmlGpmMetric_t, metricId);
SAME_FIELD(nv_gpm_metric, result, nvmlGpmMetric_t, nvmlReturn);
SAME_FIELD(nv_gpm_metric, value, nvmlGpmMetric_t, value);

_Static_assert(sizeof(struct nv_gpm_query) >= sizeof(nvmlGpmMetricsGet_t), "nv_gpm_query");
SAME_FIELD(nv_gpm_query, version, nvmlGpmMetricsGet_t, version);
SAME_FIELD(nv_gpm_query, count, nvmlGpmMetricsGet_t, numMetrics);
SAME_FIELD(nv_gpm_query, earlier, nvmlGpmMetricsGet_t, sample1);
SAME_FIELD(nv_gpm_query, later, nvmlGpmMetricsGet_t, sample2);
SAME_FIELD(nv_gpm_query, metrics[0], nvmlGpmMetricsGet_t, metrics[0]);
