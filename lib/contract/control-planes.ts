import { z } from 'zod';
import type {
  ControlPlaneDetail,
  FleetResponse,
  KubeconfigInfo,
  NamePreview,
  RegistrationView,
} from '../api/responses';
import {
  controlPlaneParams,
  createQuery,
  createRequest,
  deleteQuery,
  editRequest,
  kubeconfigQuery,
  previewRequest,
  registrationCreate,
  registrationEdit,
  registrationParams,
} from '../control-planes/requests';
import type { Rotation } from '../explore/api';
import { fleetQuery } from '../fleet/requests';
import type { FleetRow } from '../fleet/row';
import type { EventView } from '../kube/events';
import type { Ref } from '../kube/object';
import type { DeletionPolicy } from '../schemas/enums';
import { dryRunQuery, namespaceParams } from '../schemas/fields';
import type { List, Written } from '../schemas/replies';
import { CP, type Calls } from './call';

export const CONTROL_PLANE_CALLS = {
  listControlPlanes: {
    route: 'GET /control-planes',
    summary: 'List control planes',
    query: fleetQuery,
    follows: 'control-planes',
    reply: z.custom<FleetResponse>(),
  },
  listControlPlanesIn: {
    route: `GET ${CP}`,
    summary: "List a namespace's control planes",
    params: namespaceParams,
    query: fleetQuery,
    follows: 'control-planes',
    reply: z.custom<FleetResponse>(),
  },
  previewNames: {
    route: 'POST /name-previews',
    summary: 'Preview generated names and collisions',
    body: previewRequest,
    follows: 'control-planes',
    reply: z.custom<NamePreview>(),
  },
  createControlPlane: {
    route: `POST ${CP}`,
    summary: 'Create a control plane',
    params: namespaceParams,
    body: createRequest,
    query: createQuery,
    status: 201,
    reply: z.custom<FleetRow>(),
  },
  getControlPlane: {
    route: `GET ${CP}/{name}`,
    summary: 'Get a control plane',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: z.custom<ControlPlaneDetail>(),
  },
  editControlPlane: {
    route: `PATCH ${CP}/{name}`,
    summary: 'Edit a control plane',
    params: controlPlaneParams,
    body: editRequest,
    query: dryRunQuery,
    reply: z.custom<Written<ControlPlaneDetail>>(),
  },
  deleteControlPlane: {
    route: `DELETE ${CP}/{name}`,
    summary: 'Delete a control plane',
    params: controlPlaneParams,
    query: deleteQuery,
    reply: z.custom<Ref & { clusterPath: string; deletionPolicy: DeletionPolicy }>(),
  },
  listEvents: {
    route: `GET ${CP}/{name}/events`,
    summary: "List a control plane's events",
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: z.custom<List<EventView>>(),
  },
  downloadKubeconfig: {
    route: `GET ${CP}/{name}/kubeconfig`,
    summary: 'Download a kubeconfig',
    params: controlPlaneParams,
    query: kubeconfigQuery,
    produces: 'application/yaml',
  },
  describeKubeconfig: {
    route: `GET ${CP}/{name}/kubeconfig/info`,
    summary: "A kubeconfig's context, server and expiry",
    params: controlPlaneParams,
    query: kubeconfigQuery,
    follows: 'control-plane',
    reply: z.custom<KubeconfigInfo>(),
  },
  rotateCredentials: {
    route: `POST ${CP}/{name}/rotate`,
    summary: "Rotate a control plane's credentials",
    params: controlPlaneParams,
    reply: z.custom<Rotation>(),
  },
  listRegistrations: {
    route: `GET ${CP}/{name}/registrations`,
    summary: 'List Registrations',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: z.custom<List<RegistrationView>>(),
  },
  createRegistration: {
    route: `POST ${CP}/{name}/registrations`,
    summary: 'Create a Registration',
    params: controlPlaneParams,
    body: registrationCreate,
    query: dryRunQuery,
    status: 201,
    reply: z.custom<Written<RegistrationView>>(),
  },
  editRegistration: {
    route: `PATCH ${CP}/{name}/registrations/{registration}`,
    summary: 'Edit a Registration',
    params: registrationParams,
    body: registrationEdit,
    query: dryRunQuery,
    reply: z.custom<Written<RegistrationView>>(),
  },
  deleteRegistration: {
    route: `DELETE ${CP}/{name}/registrations/{registration}`,
    summary: 'Delete a Registration',
    params: registrationParams,
    reply: z.custom<Ref>(),
  },
} as const satisfies Calls;
