'use client';

import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import { isPassing } from './client';

const RETRY_EVERY_MS = 3_000;

function createClient(): QueryClient {
  const checkSession = (error: unknown): void => {
    if (isAppError(error, 'Unauthenticated')) void client.invalidateQueries({ queryKey: ['session'] });
  };
  const client = new QueryClient({
    queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey[0] !== 'session' && checkSession(error) }),
    mutationCache: new MutationCache({ onError: checkSession }),
    defaultOptions: {
      queries: {
        // Notices from the server say when to fetch again.
        refetchOnWindowFocus: false,
        retry: false,
        refetchInterval: ({ state }) => isPassing(state.error) && RETRY_EVERY_MS,
        // The browser may call itself offline while Planedeck is on loopback.
        networkMode: 'always',
      },
      mutations: { networkMode: 'always' },
    },
  });
  return client;
}

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
