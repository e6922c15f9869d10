import { createContext } from 'react';

/** Opens the dialog that resolves a cluster path, on a page that holds one. */
export const OpenResolution = createContext<((clusterPath: string) => void) | undefined>(undefined);
