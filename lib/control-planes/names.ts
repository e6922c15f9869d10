import type { z } from 'zod';
import { describePath } from '../fleet/choose-path';
import type { FleetView } from '../fleet/view';
import { namedObject } from '../named-object';
import { generatedNameSchema, type GeneratedName } from '../names/api';
import { managedHostname } from '../names/hostname';
import { kubeconfigSecret, managementNamespace } from '../names/operator';
import { generated, part } from '../names/parts';
import { pathOf, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';

export const namesSchema = namedObject('Names', {
  managementNamespace: generatedNameSchema,
  clusterPath: generatedNameSchema,
  kubeconfigSecret: generatedNameSchema,
  hostname: generatedNameSchema.optional(),
});
export type Names = z.infer<typeof namesSchema>;

/** A control plane's names in their parts. Where the operator reports another name than predicted, that one. */
export function namesOf(controlPlane: ControlPlane, fleet: FleetView): Names {
  const { metadata, status } = controlPlane;
  const clusterPath = describePath(metadata, pathOf(controlPlane));
  const template = fleet.classOf(controlPlane)?.spec.gateway?.hostnameTemplate;
  const hostname =
    template !== undefined && wantsManagedEndpoint(controlPlane)
      ? managedHostname(template, clusterPath)
      : fleet.hostnameOf(controlPlane);
  return {
    managementNamespace: reported(managementNamespace(metadata, fleet.naming), status?.kubeconfigSecretRef?.namespace),
    clusterPath,
    kubeconfigSecret: reported(kubeconfigSecret(metadata.name), status?.kubeconfigSecretRef?.name),
    hostname: hostname && 'value' in hostname ? hostname : undefined,
  };
}

function reported(predicted: GeneratedName, actual: string | undefined): GeneratedName {
  return actual === undefined || actual === predicted.value ? predicted : generated([part('literal', actual)]);
}
