import { resource } from '../kube/resources';
import type { Addon } from './addon';
import type { Blueprint, ClusterBlueprint } from './blueprint';
import type { ControlPlane, ControlPlaneClass, Endpoint, Registration } from './kplane';

export const KPLANE_GROUP = 'controlplane.kplane.dev';
const KPLANE = `${KPLANE_GROUP}/v1alpha1`;
export const CONTROL_PLANES = resource<ControlPlane>(KPLANE, 'ControlPlane', 'controlplanes');
export const ENDPOINTS = resource<Endpoint>(KPLANE, 'ControlPlaneEndpoint', 'controlplaneendpoints');
export const REGISTRATIONS = resource<Registration>(KPLANE, 'ControlPlaneRegistration', 'controlplaneregistrations');
export const CLASSES = resource<ControlPlaneClass>(KPLANE, 'ControlPlaneClass', 'controlplaneclasses');

const PLANEDECK = 'planedeck.dev/v1alpha1';
export const BLUEPRINTS = resource<Blueprint>(PLANEDECK, 'Blueprint', 'blueprints');
export const CLUSTER_BLUEPRINTS = resource<ClusterBlueprint>(PLANEDECK, 'ClusterBlueprint', 'clusterblueprints');
export const ADDONS = resource<Addon>(PLANEDECK, 'Addon', 'addons');
