'use client';

import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { isPassing } from './client';

const RETRY_EVERY_MS = 3_000;

function createClient(): QueryClient {
  return new QueryClient({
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
}

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
