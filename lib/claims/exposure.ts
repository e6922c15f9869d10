import { z } from 'zod';
import type { Ref } from '../kube/object';
import { jsonFormat, recordRef, type RecordFormat } from '../state';

/** The findings under which a cluster path's credentials reach someone who should not have them. */
const LEAK_CODES = [
  'ClusterPathShared',
  'ReservedClusterPath',
  'EndpointPathMismatch',
  'ManagementNamespaceShared',
  'HostnameShared',
  'EndpointHostUnknown',
  'CrossNamespaceSecretRef',
  'RetainedData',
] as const;

const causeSchema = z.object({
  code: z.enum(LEAK_CODES),
  /** For `EndpointHostUnknown`, the host that the credentials were sent to. */
  host: z.string().optional(),
});
export type ExposureCause = z.infer<typeof causeSchema>;

const exposureSchema = z.object({
  /** When a cause was last noticed. Only a rotation that began after that ends the exposure. */
  noticedAt: z.string(),
  causes: z.array(causeSchema),
  /** Once this is set, all that is left is to review what was made inside the control plane. */
  rotatedAt: z.string().optional(),
  /** How many objects there could let someone in. It is absent if they could not be listed. */
  waysIn: z.number().optional(),
});

/** Says that a path's credentials have been in other hands. It outlasts its causes, and names no tenant. */
export type Exposure = z.infer<typeof exposureSchema>;

export const EXPOSURE_FORMAT = jsonFormat({ record: 'exposure', version: '1' }, 'exposure', exposureSchema);

/** The journal of a shared path's resolution exists only while that is unfinished, which is all that findings read. */
export const RESOLUTION_RECORD: RecordFormat = { record: 'resolution', version: '1' };

export const exposureRef = (path: string): Required<Ref> => recordRef(EXPOSURE_FORMAT, path);
export const resolutionRef = (path: string): Required<Ref> => recordRef(RESOLUTION_RECORD, path);

/** The cluster path that either of those records is about. */
export const pathOfRecord = ({ name }: Ref): string => name.slice(name.indexOf('-') + 1);

export const isSameCause = (a: ExposureCause, b: ExposureCause): boolean => a.code === b.code && a.host === b.host;

/** A cause that is noticed after a rotation calls for another one. */
export function withCauses(known: Exposure | undefined, causes: ExposureCause[], now: number): Exposure {
  const all = [...(known && !known.rotatedAt ? known.causes : []), ...causes];
  return {
    noticedAt: new Date(now).toISOString(),
    causes: all
      .filter((cause, index) => all.findIndex((other) => isSameCause(cause, other)) === index)
      .map(({ code, host }) => ({ code, host })),
  };
}
