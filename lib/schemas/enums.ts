/* Kept apart from the schemas so that a page can list the choices without loading Zod. */

export const DELETION_POLICIES = ['Retain', 'Destroy'] as const;
export const MODES = ['Virtual', 'Dedicated'] as const;
export const REGISTRATION_MODES = ['Shared', 'Dedicated'] as const;
export const SERVICES = ['Controllers', 'Scheduler', 'Workloads'] as const;
export const PATCH_KINDS = ['ControlPlane', 'Registration'] as const;
export const PATCH_OPS = ['add', 'replace', 'remove'] as const;

export type DeletionPolicy = (typeof DELETION_POLICIES)[number];

/** In the order that breaks a tie when the fleet fits several. */
export const NAMING_PROFILES = ['namespaced', 'qualified', 'cluster'] as const;
export type NamingProfile = (typeof NAMING_PROFILES)[number];
