import { fileURLToPath } from 'node:url';

/** @type {import('next').NextConfig} */
const config = {
  poweredByHeader: false,
  devIndicators: false,
  // `npm test` type-checks; doing it again would double the time to a first start.
  typescript: { ignoreBuildErrors: true },
  experimental: {
    // Loading every route at start takes seconds, just when the fleet is being read.
    preloadEntriesOnStart: false,
    // These three are a fifth of a first build, and nothing that is installed reads them.
    serverSourceMaps: false,
    turbopackSourceMaps: process.env.NODE_ENV === 'development',
    turbopackFileSystemCacheForBuild: false,
  },
  // Even with the optimiser off, a request for /_next/image would make a folder for its cache, and a pod cannot write.
  images: { unoptimized: true, maximumDiskCacheSize: 0 },
  turbopack: { root: fileURLToPath(new URL('.', import.meta.url)) },
  // Chromium asks for the icon again whenever the URL changes, which in a search field is at every key.
  headers: async () => [
    { source: '/(icon.svg|favicon.ico)', headers: [{ key: 'Cache-Control', value: 'public, max-age=86400' }] },
  ],
  // Browsers ask for this whenever they look before the page's own link has arrived.
  rewrites: async () => [{ source: '/favicon.ico', destination: '/icon.svg' }],
  redirects: async () => [{ source: '/', destination: '/control-planes', permanent: false }],
};

export default config;
