import { z } from 'zod';
import { diffLineSchema } from '../diff';
import { namedObject } from '../named-object';
import { registrationDefinition } from './blueprint';
import { MODES, PATCH_KINDS } from './enums';
import { annotationMap, labelMap, objectName } from './fields';
import { deletionPolicy } from './kplane';

/*
 * All that a blueprint can decide about each object. Patches work on these and never on the object itself, so no
 * patch can reach a name, a cluster path or an endpoint.
 */

const metadata = z.strictObject({ labels: labelMap.optional(), annotations: annotationMap.optional() });

export const TEMPLATES = {
  ControlPlane: z.strictObject({
    metadata,
    spec: z
      .strictObject({ mode: z.enum(MODES), classRef: z.strictObject({ name: objectName }).partial(), deletionPolicy })
      .partial(),
  }),
  Registration: z.strictObject({ metadata, spec: registrationDefinition }),
};

export const renderingSchema = z.object({
  controlPlane: TEMPLATES.ControlPlane,
  registration: TEMPLATES.Registration.optional(),
});

export type Rendering = z.infer<typeof renderingSchema>;
export type Template = Rendering['controlPlane'] | NonNullable<Rendering['registration']>;

/** Without the empty maps and lists that are there only so that a patch can add to them. */
export function compact<T extends Template>({ metadata, spec }: T): T {
  const filled = (fields: object): object =>
    Object.fromEntries(
      Object.entries(fields).filter(([, value]) => value !== undefined && Object.keys(value as object).length > 0),
    );
  return { metadata: filled(metadata), spec: filled(spec) } as T;
}

export const patchEffectSchema = namedObject('PatchEffect', {
  patch: z.string(),
  kind: z.enum(PATCH_KINDS),
  diff: z.array(diffLineSchema),
});
export type PatchEffect = z.infer<typeof patchEffectSchema>;
