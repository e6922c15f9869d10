import { z } from 'zod';
import {
  controlPlaneDetailSchema,
  kubeconfigInfoSchema,
  namePreviewSchema,
  registrationViewSchema,
} from '../control-planes/api';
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
import { rotationSchema } from '../explore/api';
import { fleetResponseSchema, fleetRowSchema } from '../fleet/api';
import { fleetQuery } from '../fleet/requests';
import { eventViewSchema, refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { dryRunQuery, namespaceParams } from '../schemas/fields';
import { deletionPolicy } from '../schemas/kplane';
import { listOf, written } from '../schemas/replies';
import { CP, type Calls } from './call';

export const CONTROL_PLANE_CALLS = {
  listControlPlanes: {
    route: 'GET /control-planes',
    summary: 'List control planes',
    query: fleetQuery,
    follows: 'control-planes',
    reply: fleetResponseSchema,
  },
  listControlPlanesIn: {
    route: `GET ${CP}`,
    summary: "List a namespace's control planes",
    params: namespaceParams,
    query: fleetQuery,
    follows: 'control-planes',
    reply: fleetResponseSchema,
  },
  previewNames: {
    route: 'POST /name-previews',
    summary: 'Preview generated names and collisions',
    body: previewRequest,
    follows: 'control-planes',
    reply: namePreviewSchema,
  },
  createControlPlane: {
    route: `POST ${CP}`,
    summary: 'Create a control plane',
    params: namespaceParams,
    body: createRequest,
    query: createQuery,
    status: 201,
    reply: fleetRowSchema,
  },
  getControlPlane: {
    route: `GET ${CP}/{name}`,
    summary: 'Get a control plane',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: controlPlaneDetailSchema,
  },
  editControlPlane: {
    route: `PATCH ${CP}/{name}`,
    summary: 'Edit a control plane',
    params: controlPlaneParams,
    body: editRequest,
    query: dryRunQuery,
    reply: written(controlPlaneDetailSchema),
  },
  deleteControlPlane: {
    route: `DELETE ${CP}/{name}`,
    summary: 'Delete a control plane',
    params: controlPlaneParams,
    query: deleteQuery,
    reply: namedObject('DeletedControlPlane', { ...refSchema.shape, clusterPath: z.string(), deletionPolicy }),
  },
  listEvents: {
    route: `GET ${CP}/{name}/events`,
    summary: "List a control plane's events",
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: listOf('EventList', eventViewSchema),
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
    reply: kubeconfigInfoSchema,
  },
  rotateCredentials: {
    route: `POST ${CP}/{name}/rotate`,
    summary: "Rotate a control plane's credentials",
    params: controlPlaneParams,
    reply: rotationSchema,
  },
  listRegistrations: {
    route: `GET ${CP}/{name}/registrations`,
    summary: 'List Registrations',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: listOf('RegistrationList', registrationViewSchema),
  },
  createRegistration: {
    route: `POST ${CP}/{name}/registrations`,
    summary: 'Create a Registration',
    params: controlPlaneParams,
    body: registrationCreate,
    query: dryRunQuery,
    status: 201,
    reply: written(registrationViewSchema),
  },
  editRegistration: {
    route: `PATCH ${CP}/{name}/registrations/{registration}`,
    summary: 'Edit a Registration',
    params: registrationParams,
    body: registrationEdit,
    query: dryRunQuery,
    reply: written(registrationViewSchema),
  },
  deleteRegistration: {
    route: `DELETE ${CP}/{name}/registrations/{registration}`,
    summary: 'Delete a Registration',
    params: registrationParams,
    reply: refSchema,
  },
} as const satisfies Calls;
