// TypeScript checks the names, since it knows the browser's.
module.exports = [require("@eslint/js").configs.recommended, { rules: { "no-undef": "off" } }];
