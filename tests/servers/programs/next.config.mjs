export default { experimental: { serverSourceMaps: true, serverMinification: false } };
