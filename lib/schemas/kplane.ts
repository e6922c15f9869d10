import { z } from 'zod';
import { DNS_LABEL, LABEL_LIMIT } from '../kube/dns';
import type { KubeObject } from '../kube/object';
import { conditions, int32, int64, localReference, nameReference, secretReference, typedReference } from './common';
import { DELETION_POLICIES, MODES, REGISTRATION_MODES, SERVICES } from './enums';

/*
 * kplane's four kinds. The types, the request schemas and the CRDs all come from here. Objects read from a cluster
 * are never parsed with these, and edits are merge patches, so fields that a newer kplane adds are left alone.
 */

export const deletionPolicy = z.enum(DELETION_POLICIES);
const mode = z.enum(MODES);

export const controlPlaneSchema = z.object({
  spec: z
    .object({
      mode: mode.meta({ default: 'Virtual', description: 'Virtual control planes run on the shared API server.' }),
      classRef: localReference.describe('The ControlPlaneClass that supplies defaults and policy.'),
      endpointRef: nameReference.describe('The ControlPlaneEndpoint that holds the URLs, in the same namespace.'),
      deletionPolicy: deletionPolicy.describe("What deletion does to the data. Unset means the class's, else Retain."),
      virtual: z.object({
        clusterPath: z
          .string()
          .max(LABEL_LIMIT)
          .regex(DNS_LABEL)
          .describe('Selects the URL and the etcd keys. Unset means the name.')
          .optional(),
      }),
      dedicated: z.object({ providerRef: typedReference, parametersRef: typedReference }).partial(),
    })
    .partial(),
  status: z
    .object({ conditions, endpoint: z.string(), kubeconfigSecretRef: secretReference, observedGeneration: int64 })
    .partial()
    .optional(),
});

const urls = z.object({
  endpoint: z.string().describe('The URL inside the management cluster.'),
  externalEndpoint: z.string().describe('The URL for users. Unset means the internal one.'),
  joinEndpoint: z.string().describe('The URL for joining nodes. Unset means the external one.'),
});

export const endpointSchema = z.object({
  spec: urls.partial(),
  status: urls.extend({ conditions }).partial().optional(),
});

export const registrationSchema = z.object({
  spec: z.object({
    controlPlaneRef: localReference.describe('The ControlPlane to attach to, in the same namespace.'),
    endpointRef: nameReference.describe("Overrides the control plane's endpoint.").optional(),
    kubeconfigSecretRef: secretReference.describe("Overrides the control plane's kubeconfig Secret.").optional(),
    mode: z.enum(REGISTRATION_MODES).optional(),
    services: z.array(z.enum(SERVICES)).optional(),
  }),
  status: z
    .object({
      conditions,
      observedGeneration: int64,
      ready: z.boolean(),
      resolvedEndpoint: z.string(),
      resolvedKubeconfigSecretRef: secretReference,
    })
    .partial()
    .optional(),
});

const namespacedName = z.object({ name: z.string(), namespace: z.string() });

const classGateway = z.object({
  parentRef: namespacedName.describe('The Gateway that routes attach to.'),
  hostnameTemplate: z.string().describe('A Go template whose only variable is .Name.'),
  apiServerRef: namespacedName.extend({ port: int32 }).describe("The shared API server's Service.").optional(),
});

export const classSchema = z.object({
  spec: z
    .object({
      addons: z.array(z.string()),
      auth: z.object({ defaultRole: z.string(), model: z.string() }).partial(),
      deletionPolicy: deletionPolicy.describe('The default for control planes of this class, read as each is deleted.'),
      modesAllowed: z.array(mode),
      gateway: classGateway,
    })
    .partial(),
  status: z.object({ conditions }).partial().optional(),
});

export type ControlPlane = KubeObject & z.infer<typeof controlPlaneSchema>;
export type Endpoint = KubeObject & z.infer<typeof endpointSchema>;
export type Registration = KubeObject & z.infer<typeof registrationSchema>;
export type ControlPlaneClass = KubeObject & z.infer<typeof classSchema>;
export type ClassGateway = z.infer<typeof classGateway>;
