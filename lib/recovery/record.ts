import { z } from 'zod';
import { jsonFormat } from '../state';
import { originSchema, type Origin } from './head';

const recoverySchema = z.object({
  /** The id of the saved state. */
  from: z.string(),
  installation: z.string(),
  startedAt: z.string(),
  /** Those of the saved state itself. */
  origins: z.array(originSchema),
  /**
   * Set once a run has been through the whole state: the marks of the items that it could not bring back. A later run
   * tries only those, so that it brings back nothing that has been deleted since.
   */
  left: z.array(z.string()).optional(),
});
export type Recovery = z.infer<typeof recoverySchema>;

/** The one record of the recoveries into this cluster, the latest last. */
export const RECOVERY_FORMAT = jsonFormat({ record: 'recovery', version: '1' }, 'recoveries', z.array(recoverySchema));

/** More would not fit into the record, and the recovery then counts as unfinished. */
export const MOST_LEFT = 30_000;

export function originsOf(recoveries: Recovery[]): Origin[] {
  return recoveries.flatMap(({ from, installation, startedAt, origins, left }) => [
    ...origins.map((origin) => ({ installation: origin.installation, until: origin.until })),
    { installation, until: startedAt, ...(!left && { unfinished: from }) },
  ]);
}
